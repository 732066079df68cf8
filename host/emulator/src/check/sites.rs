//! Small numbers for source lines, which keep the shadow memory small.

use kernels_gpu::machine::Site;
use std::collections::HashMap;
use std::ptr;

const CACHE_SLOTS: usize = 251;

pub(super) struct Sites {
    all: Vec<Site>,
    by_address: HashMap<usize, u16>,
    cache: [(usize, u16); CACHE_SLOTS],
}

impl Sites {
    pub fn new() -> Self {
        Self {
            all: Vec::new(),
            by_address: HashMap::new(),
            cache: [(0, 0); CACHE_SLOTS],
        }
    }

    /// The site's number. Those that do not fit share one, which stands for no site.
    #[inline]
    pub fn number(&mut self, site: Site) -> u16 {
        let address = ptr::from_ref(site).addr();
        let slot = &mut self.cache[address % CACHE_SLOTS];
        if slot.0 != address {
            let number = self.by_address.entry(address).or_insert_with(|| {
                self.all.push(site);
                u16::try_from(self.all.len()).unwrap_or(0)
            });
            *slot = (address, *number);
        }
        slot.1
    }

    pub fn get(&self, number: u16) -> Option<Site> {
        Some(self.all[usize::from(number).checked_sub(1)?])
    }
}
