//! The first half of a dot product. The second is the sum of the products.

use crate::{In, Number, Out, Thread, kernel};

/// Each thread writes its products to an array.
#[kernel(T = Number)]
pub fn dot_products<T: Number>(thread: &Thread, a: In<T>, b: In<T>, products: Out<T>) {
    let mut i = thread.global_index();
    while i < products.len() {
        products.set(i, a.get(i).wrapping_mul(b.get(i)));
        i += thread.grid_stride().x;
    }
}
