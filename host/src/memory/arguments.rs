//! What the host passes for each kind of a kernel's parameters.

use super::buffer::{Buffer, Slice, SliceMut};
use crate::Pod;
use crate::runtime::allocation::Region;
use crate::runtime::launch::{Arg, Bound, SharedLen};
use kernels_gpu::__hopper::{MapLayout, TensorMap};
use kernels_gpu::{Constant, In, Out, Shared};

macro_rules! arguments {
    ($($param:ty: $argument:ty, $name:ident => $bound:expr;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<T: Pod> Arg<$param> for $argument {
            #[inline]
            fn bind(&self) -> Bound<'_> {
                let $name = self;
                $bound
            }
        }
    )*};
}

arguments! {
    T: T, value => Bound::Value(bytemuck::bytes_of(value));
    In<'static, T>: &Buffer<T>, buffer => Bound::Global(buffer.as_slice().region());
    In<'static, T>: Slice<'_, T>, slice => Bound::Global(slice.region());
    Out<'static, T>: &mut Buffer<T>, buffer => Bound::Global(Region { writes: true, ..buffer.as_slice().region() });
    Out<'static, T>: SliceMut<'_, T>, slice => Bound::Global(slice.region());
    Out<'static, T>: &mut SliceMut<'_, T>, slice => Bound::Global(slice.region());
    Shared<'static, T>: SharedLen, len => Bound::Shared(len.0);
    Constant<'static, T>: &[T], values => Bound::Constant(bytemuck::cast_slice(values), values.len());
}

#[diagnostic::do_not_recommend]
impl Arg<TensorMap> for MapLayout {
    fn bind(&self) -> Bound<'_> {
        Bound::Value(bytemuck::bytes_of(self))
    }
}
