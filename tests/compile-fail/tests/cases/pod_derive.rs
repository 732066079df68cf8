use host::prelude::Pod;

#[derive(Clone, Copy, Pod)]
struct NoRepr(u32);

#[derive(Clone, Copy, Pod)]
#[repr(C)]
struct Padded(u8, u32);

#[derive(Clone, Copy, Pod)]
#[repr(C)]
struct NotPod(bool);

fn main() {}
