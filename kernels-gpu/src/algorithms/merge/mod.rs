//! Stable merging, and the sorts that are built from it. `host::ops::merge` launches the kernels.

mod fourfold;
pub(crate) mod passes;
mod segmented;
pub(crate) mod sort;

pub use crate::collective::merge_path::{BLOCK, tile_len};
pub use fourfold::SEARCHERS;
pub use passes::TASK_WORDS;
pub use segmented::{Cut, STATE, cut_distance, cut_segments, item_bytes, sort_segments};
pub use sort::Layout;

use crate::collective::merge_path::shared_len;
use crate::collective::order::{Ranked, Ranking};
use crate::collective::step::Step;
use crate::sort::has_values;
use crate::{In, Integer, Out, Pod, Shared, Thread, kernel};
use passes::{Pass, Task};

/// One launch of a merge of the sorted `a` and `b`, with a task for each tile of the output.
#[kernel(
    K = [u32, u64], V = [u8, u32, u64],
    block = BLOCK, min_blocks = if item_bytes::<K, V>() == 4 { 3 } else { 2 },
)]
pub fn merge<K: Integer, V: Pod>(
    thread: &Thread,
    a: In<K>,
    a_values: In<V>,
    b: In<K>,
    b_values: In<V>,
    keys: Out<K>,
    values: Out<V>,
    ranking: Ranking,
    step: Step,
    splits: Out<u64>,
    #[shared(shared_len(item_bytes::<K, V>()))] shared: Shared<u32>,
) {
    let (pass, tile_len) = (
        Pass {
            thread,
            shared,
            splits,
        },
        tile_len(item_bytes::<K, V>()),
    );
    let find = |tile: usize| {
        Some(Task {
            a: 0..a.len(),
            b: 0..b.len(),
            outputs: tile * tile_len..keys.len().min((tile + 1) * tile_len),
            target: 0,
            is_back: false,
        })
    };
    let (a, b, keys) = (
        Ranked(a, ranking),
        Ranked(b, ranking),
        Ranked(keys, ranking),
    );
    if const { has_values::<V>() } {
        let memory = |_| ([(a, a_values), (b, b_values)], (keys, values));
        pass.run(step, find, memory, |a, b| ({ a.0 }) < { b.0 });
    } else {
        pass.run(step, find, |_| ([a, b], keys), |a, b| a < b);
    }
}
