//! Ties a kernel to the PTX that the builder made from it.

use crate::expand::Origin;
use proc_macro2::{TokenStream, TokenTree};
use quote::{quote, quote_spanned};
use std::sync::{Mutex, PoisonError};
use std::{env, fs, path::Path, path::PathBuf};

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

/// The kind of the crate that is being compiled, as the builder names it.
fn crate_kind() -> &'static str {
    // Cargo sets the first for binaries and examples, and the second for tests and benchmarks.
    match ["CARGO_BIN_NAME", "CARGO_TARGET_TMPDIR"].map(|name| env::var_os(name).is_some()) {
        [true, _] => "program",
        [_, true] => "test",
        _ => "library",
    }
}

/// Defines `__PTX`: the modules that were compiled from such a kernel, and what to say if none turns
/// out to be this one's. If there are none for a reason that the builder has not given, it complains.
pub fn ptx(
    root: &TokenStream,
    origin: &Origin,
    name: &str,
    id: u32,
    needs_newer_gpu: bool,
) -> TokenStream {
    let whole = env::var_os("KERNELS_GPU_PTX_DIR").filter(|_| crate_kind() == "library");
    let whole = whole.map_or(Vec::new(), |directory| {
        modules(root, directory.as_ref(), name, id)
    });
    let [plain, tested] = ["plain", "test"].map(|build| {
        let directory = extracted_directory(origin).map(|directory| directory.join(build));
        let own = directory
            .iter()
            .flat_map(|directory| modules(root, directory, name, id));
        let modules: Vec<_> = own.chain(whole.iter().cloned()).collect();
        let failure =
            directory.and_then(|directory| fs::read_to_string(directory.join("error")).ok());
        let too_new = env::var("KERNELS_GPU_SM_75_ONLY").ok();
        let known = (env::var("KERNELS_GPU_NO_PTX").ok()).or(too_new.filter(|_| needs_newer_gpu));
        let reason =
            (failure.clone().or(known.clone())).unwrap_or_else(|| unexplained().to_owned());
        // An editor may expand the macro with no file behind it.
        let is_news = modules.is_empty()
            && known.is_none()
            && origin.name.span().unwrap().local_file().is_some();
        let complaint = is_news.then(|| complaint(origin, &reason, failure.is_some()));
        quote! {
            const __PTX: (&[#root::__private::Module], &::core::primitive::str) = {
                #complaint
                (&[#(#modules),*], #reason)
            };
        }
    });
    quote!(#[cfg(not(test))] #plain #[cfg(test)] #tested)
}

fn unexplained() -> &'static str {
    match ["KERNELS_GPU_PTX_DIR", "KERNELS_GPU_EXTRACTED"]
        .iter()
        .any(|name| env::var_os(name).is_some())
    {
        true => {
            "the build script did not find it; build again if its folder is new, and outside a \
                 `no_std` library do not make it with a macro or `include!`"
        }
        false => {
            "its crate needs a build script: put `fn main() { kernels_gpu_builder::build(); }` in \
                  build.rs, and kernels-gpu-builder under [build-dependencies]"
        }
    }
}

/// An error for a function that the GPU's compiler refused, and otherwise a warning: a kernel may
/// be meant for the emulator alone.
fn complaint(origin: &Origin, reason: &str, was_refused: bool) -> TokenStream {
    let (name, span) = (&origin.name, origin.name.span());
    let message = format!("`{name}` cannot run on a GPU: {reason}");
    if was_refused && origin.is_function {
        return quote_spanned!(span=> ::core::compile_error!(#message););
    }
    quote_spanned! {span=>
        #[deprecated(note = #message)]
        const NO_PTX: () = ();
        let () = NO_PTX;
    }
}

/// Where the builder leaves what it made of the item at this place in this crate.
fn extracted_directory(origin: &Origin) -> Option<PathBuf> {
    let span = origin.name.span().unwrap();
    let file = fs::canonicalize(span.local_file()?).ok()?;
    let directory = PathBuf::from(env::var_os("KERNELS_GPU_EXTRACTED")?);
    ask_for_a_scan(&directory, &file);
    let file = entry_id(&file.to_string_lossy(), TokenStream::new());
    let (name, kind) = (env::var("CARGO_CRATE_NAME").ok()?, crate_kind());
    let (line, column) = (span.line(), span.column());
    Some(directory.join(format!("{kind}-{name}-{file:08x}-{line}-{column}")))
}

/// Cargo cannot watch for a new `tests` or `examples` folder. It does watch the builder's list of
/// files, so adding a file that is not on it has the next build run the builder again.
fn ask_for_a_scan(directory: &Path, file: &Path) {
    let (list, file) = (
        directory.with_file_name("files.txt"),
        file.to_string_lossy(),
    );
    if let Ok(known) = fs::read_to_string(&list)
        && known.lines().all(|line| line != file)
    {
        // If this fails, the warning stays until a source file changes.
        let _ = fs::write(list, format!("{known}{file}\n"));
    }
}

/// A `Module` for each file in `directory` that was compiled from a kernel of this name and source.
fn modules(root: &TokenStream, directory: &Path, name: &str, id: u32) -> Vec<TokenStream> {
    let read = |number: usize| {
        let file = match number {
            1 => format!("{name}.ptx"),
            _ => format!("{name}.{number}.ptx"),
        };
        let path = directory.join(file);
        Some((fs::read_to_string(&path).ok()?, path))
    };
    let modules = (1..).map_while(read).filter_map(|(ptx, path)| {
        let header = ptx
            .lines()
            .nth(1)?
            .strip_prefix(&format!("// entry: {id} "))?;
        // `early.rs` of the builder writes this.
        let early = path.with_extension("early");
        let early = match early.exists().then(|| early.to_string_lossy()) {
            Some(path) => quote!(Some(::core::include_str!(#path))),
            None => quote!(None),
        };
        let mut numbers = header.split(' ').map(|number| number.parse::<u32>().ok());
        let (layout, path) = (numbers.next()??, path.to_string_lossy());
        let place = numbers.next().flatten().unwrap_or(0);
        Some(quote!(#root::__private::Module {
            ptx: ::core::include_str!(#path),
            early: ::core::option::Option::#early,
            layout: #layout,
            place: #place,
        }))
    });
    modules.collect()
}
