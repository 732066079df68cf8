//! What `host` offers to code that runs on a GPU. It is the part of `host::prelude` that a GPU has too.

pub use crate::__private::{
    HostDeviceValue as DeviceValue, HostPod as Pod, host_gpu as gpu, host_kernel as kernel,
};
pub use crate::{Constant, Float, In, Number, Out, Philox, Shared, Thread};
#[allow(unused_imports)]
pub use traits::*;

// Through a glob, so that our derives hide any others of these names.
mod traits {
    pub use crate::types::DeviceValue;
    pub use bytemuck::Pod;
}
