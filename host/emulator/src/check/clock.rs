//! A vector clock whose copies share their storage.
//!
//! It is a persistent binary trie, so a clock that differs a little from another costs little to
//! make, and joining the two skips the parts that they share.

use std::rc::Rc;

/// A time for each key, which is 0 for most.
#[derive(Clone, Default)]
pub(super) struct Clock(Option<Rc<Node>>);

enum Node {
    Leaf { path: u64, time: u32 },
    Branch([Clock; 2]),
}

/// Spreads keys evenly over the trie, one to one.
fn path_of(key: u64) -> u64 {
    key.wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

fn side(path: u64, depth: u32) -> usize {
    (path << depth >> 63) as usize
}

impl Clock {
    pub fn single(key: u64, time: u32) -> Self {
        let path = path_of(key);
        Self((time > 0).then(|| Rc::new(Node::Leaf { path, time })))
    }

    pub fn get(&self, key: u64) -> u32 {
        let (wanted, mut clock, mut depth) = (path_of(key), self, 0);
        loop {
            match clock.0.as_deref() {
                Some(Node::Branch(halves)) => clock = &halves[side(wanted, depth)],
                Some(&Node::Leaf { path, time }) if path == wanted => return time,
                _ => return 0,
            }
            depth += 1;
        }
    }

    /// The later time for each key.
    pub fn join(&self, other: &Self) -> Self {
        self.join_at(other, 0)
    }

    fn join_at(&self, other: &Self, depth: u32) -> Self {
        // Ties go to the lower address, so that equal clocks come to share their nodes.
        let (a, b) = match self.address() <= other.address() {
            true => (self, other),
            false => (other, self),
        };
        if a.0.is_none() || a.address() == b.address() {
            return b.clone();
        }
        if let (
            Some(Node::Leaf { path, time }),
            Some(Node::Leaf {
                path: other,
                time: rival,
            }),
        ) = (a.0.as_deref(), b.0.as_deref())
            && path == other
        {
            return if time >= rival { a } else { b }.clone();
        }
        let (of_a, of_b) = (a.halves(depth), b.halves(depth));
        let joined = [0, 1].map(|side| of_a[side].join_at(of_b[side], depth + 1));
        let addresses = joined.each_ref().map(Self::address);
        if addresses == of_a.map(Self::address) {
            a.clone()
        } else if addresses == of_b.map(Self::address) {
            b.clone()
        } else {
            Self(Some(Rc::new(Node::Branch(joined))))
        }
    }

    fn halves(&self, depth: u32) -> [&Self; 2] {
        let mut halves = [const { &Self(None) }; 2];
        match self.0.as_deref() {
            Some(Node::Branch(both)) => halves = both.each_ref(),
            Some(&Node::Leaf { path, .. }) => halves[side(path, depth)] = self,
            None => {}
        }
        halves
    }

    fn address(&self) -> usize {
        self.0.as_ref().map_or(0, |node| Rc::as_ptr(node).addr())
    }
}

#[cfg(test)]
mod tests {
    use super::Clock;

    #[test]
    fn joins_agree_with_plain_arrays() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut clocks = vec![(Clock::default(), [0; 50])];
        for _ in 0..2000 {
            let (key, time) = (random.usize(..50), random.u32(..100));
            let [a, b] = [(); 2].map(|()| &clocks[random.usize(..clocks.len())]);
            let clock = a.0.join(&Clock::single(key as u64, time)).join(&b.0);
            let mut times: [u32; 50] = std::array::from_fn(|key| a.1[key].max(b.1[key]));
            times[key] = times[key].max(time);
            assert!((0..50).map(|key| clock.get(key)).eq(times));
            clocks.push((clock, times));
        }
    }
}
