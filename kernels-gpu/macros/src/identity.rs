//! Ties a kernel to the PTX that the builder made from it.

use proc_macro2::{TokenStream, TokenTree};
use quote::quote;
use std::{env, fs, path::Path};

/// A hash of the entry's name and source, which is the same under every compiler.
pub fn entry_id(name: &str, source: TokenStream) -> u32 {
    let mut text = name.to_owned();
    flatten(source, &mut text);
    // FNV-1a, cut to 31 bits so that no compiler prints it as a negative number.
    text.bytes().fold(0x811c_9dc5_u32, |hash, byte| {
        (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193)
    }) >> 1
}

fn flatten(tokens: TokenStream, text: &mut String) {
    for token in tokens {
        match token {
            TokenTree::Group(group) => flatten(group.stream(), text),
            leaf => text.push_str(&leaf.to_string()),
        }
    }
}

/// Whether this compilation is the one that should yield the crate's PTX entries.
pub fn wants_entries() -> bool {
    env::var("KERNELS_GPU_ENTRIES").is_ok_and(|wanted| {
        env::var("CARGO_PKG_NAME")
            .is_ok_and(|package| wanted.split(',').any(|name| name == package))
    })
}

/// An expression for the entry's PTX, or for the reason that there is none.
pub fn ptx(name: &str, id: u32) -> TokenStream {
    let reason = match env::var("KERNELS_GPU_PTX_DIR") {
        Ok(directory) => {
            let path = Path::new(&directory).join(format!("{name}.ptx"));
            // A test or an example may have a kernel of the same name as one in the library.
            if let Some(layout) = compiled_layout(&path, id) {
                let path = path.to_string_lossy();
                return quote!(glue::if_same_layout(::core::include_str!(#path), #layout, KERNEL_LAYOUT));
            }
            "only the kernels in a package's library are compiled to PTX; move it there".to_owned()
        }
        Err(_) => env::var("KERNELS_GPU_NO_PTX").unwrap_or_else(|_| {
            "its crate needs a build script that calls kernels_gpu_builder::build()".to_owned()
        }),
    };
    quote!(::core::result::Result::Err(#reason))
}

/// The layout that the module at `path` records, if it holds the entry `id`.
fn compiled_layout(path: &Path, id: u32) -> Option<u32> {
    let (ptx, label) = (fs::read_to_string(path).ok()?, format!("// entry: {id} "));
    ptx.lines().nth(1)?.strip_prefix(&label)?.parse().ok()
}
