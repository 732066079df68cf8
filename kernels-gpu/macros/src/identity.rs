//! Ties a kernel to the PTX that the builder made from it.

use proc_macro2::{TokenStream, TokenTree};
use quote::quote;
use std::sync::{Mutex, PoisonError};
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

/// The entry's symbol in the GPU build. Namesakes are numbered, and the builder undoes that.
pub fn symbol(name: &str) -> String {
    static TAKEN: Mutex<Vec<String>> = Mutex::new(Vec::new());
    let mut taken = TAKEN.lock().unwrap_or_else(PoisonError::into_inner);
    taken.push(name.to_owned());
    match taken.iter().filter(|known| *known == name).count() {
        1 => name.to_owned(),
        number => format!("{name}__namesake{number}"),
    }
}

/// Whether the crate that is being compiled is its package's library.
fn is_library() -> bool {
    // Cargo sets the first for binaries and examples, and the second for tests and benchmarks.
    ["CARGO_BIN_NAME", "CARGO_TARGET_TMPDIR"]
        .iter()
        .all(|name| env::var_os(name).is_none())
}

/// A `&[Module]` of the modules that were compiled from such a kernel, and what to say if none
/// turns out to be this one's.
pub fn modules(name: &str, id: u32) -> (TokenStream, String) {
    let Ok(directory) = env::var("KERNELS_GPU_PTX_DIR") else {
        let reason = env::var("KERNELS_GPU_NO_PTX").unwrap_or_else(|_| {
            "its crate needs a build script that calls kernels_gpu_builder::build()".to_owned()
        });
        return (quote!(&[]), reason);
    };
    let read = |number: usize| {
        let file = match number {
            1 => format!("{name}.ptx"),
            _ => format!("{name}.{number}.ptx"),
        };
        let path = Path::new(&directory).join(file);
        Some((fs::read_to_string(&path).ok()?, path))
    };
    let files = (1..).take_while(|_| is_library()).map_while(read);
    let modules = files.filter_map(|(ptx, path)| {
        let header = ptx
            .lines()
            .nth(1)?
            .strip_prefix(&format!("// entry: {id} "))?;
        let mut numbers = header.split(' ').map(|number| number.parse::<u32>().ok());
        let (layout, path) = (numbers.next()??, path.to_string_lossy());
        let place = numbers.next().flatten().unwrap_or(0);
        Some(quote!(::kernels_gpu::__private::Module {
            ptx: ::core::include_str!(#path),
            layout: #layout,
            place: #place,
        }))
    });
    let reason = "only the kernels in a package's library are compiled to PTX; move it there";
    (quote!(&[#(#modules),*]), reason.to_owned())
}
