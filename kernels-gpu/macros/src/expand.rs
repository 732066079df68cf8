//! Writes a kernel's PTX entries, emulator entries and typed handle.

use crate::identity;
use crate::options::{Instance, Options, as_type, generic_names};
use crate::signature::{self, Param};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::{ItemFn, Result, ext::IdentExt};

struct Kernel {
    function: ItemFn,
    options: Options,
    params: Vec<Param>,
    generics: Vec<Ident>,
    source: TokenStream,
}

pub fn kernel(options: TokenStream, function: TokenStream) -> Result<TokenStream> {
    let mut function: ItemFn = syn::parse2(function)?;
    let source = quote!(#options)
        .into_iter()
        .chain(function.sig.to_token_stream());
    let source = source.chain(function.block.to_token_stream()).collect();
    let kernel = Kernel {
        options: syn::parse2(options)?,
        params: signature::params(&mut function.sig)?,
        generics: generic_names(&function.sig.generics)?,
        function,
        source,
    };
    let instances = kernel.options.instances(&kernel.function.sig.generics)?;
    let handle = kernel.handle(&instances);
    let entries = instances.iter().map(|instance| kernel.ptx_entry(instance));
    let function = &kernel.function;
    Ok(quote! {
        // A GPU build has entries only for the crates that it names.
        #[cfg_attr(target_arch = "nvptx64", inline(always), allow(dead_code))]
        #[allow(clippy::too_many_arguments)]
        #function
        #handle
        #(#entries)*
    })
}

impl Kernel {
    fn passed(&self) -> impl Iterator<Item = &Param> {
        self.params
            .iter()
            .filter(|param| param.shared_len.is_none())
    }

    fn entry_name(&self, instance: &Instance) -> String {
        format!("{}{}", self.function.sig.ident.unraw(), instance.suffix)
    }

    /// The type that shares the function's name, with its `kernel()`.
    fn handle(&self, instances: &[Instance]) -> TokenStream {
        let (visibility, signature) = (&self.function.vis, &self.function.sig);
        let name = &signature.ident;
        let text = name.unraw().to_string();
        let (generics, _, bounds) = signature.generics.split_for_impl();
        let types = self.passed().map(|param| &param.ty);
        let key = signature
            .generics
            .params
            .iter()
            .zip(&self.generics)
            .map(|(param, name)| as_type(param, name));
        let keys = instances
            .iter()
            .map(|Instance { key, .. }| quote!((#(#key,)*)));
        let statics: Vec<_> = (0..instances.len())
            .map(|index| format_ident!("KERNEL_ENTRY_{index}"))
            .collect();
        let descriptions = instances.iter().map(|instance| self.description(instance));
        let doc = format!("Launches [`{text}()`] through [`{text}::kernel`].");
        quote! {
            #[doc = #doc]
            #[allow(non_camel_case_types, dead_code)]
            #visibility enum #name {}

            #[cfg(not(target_arch = "nvptx64"))]
            const _: () = {
                use ::kernels_gpu::__private as glue;
                #(static #statics: ::kernels_gpu::entry::Entry = #descriptions;)*

                impl #name {
                    /// The typed handle to launch.
                    #[inline]
                    #[allow(clippy::type_complexity, dead_code)]
                    #visibility fn kernel #generics () -> ::kernels_gpu::Kernel<(#(#types,)*)> #bounds {
                        let wanted = ::core::any::TypeId::of::<(#(#key,)*)>();
                        let entry = #(if wanted == ::core::any::TypeId::of::<#keys>() {
                            ::core::option::Option::Some(&#statics)
                        } else)* {
                            ::core::option::Option::None
                        };
                        // SAFETY: the entry was made from this signature with these arguments.
                        unsafe { glue::kernel(#text, entry) }
                    }
                }
            };
        }
    }

    /// The constants that both kinds of entry need.
    fn constants(&self, instance: &Instance) -> TokenStream {
        let bindings = &instance.bindings;
        let min_blocks = self
            .options
            .min_blocks
            .as_ref()
            .map_or(quote!(0), |count| quote!(#count));
        let block = self.options.block.as_ref().map_or(quote!(0), |block| {
            quote!({
                let block: usize = #block;
                assert!(matches!(block, 1..=1024), "a block has 1 to 1024 threads");
                block
            })
        });
        let arrays = self.params.iter().filter_map(
            |Param {
                 name,
                 ty,
                 shared_len,
             }| {
                let len = shared_len.as_ref()?;
                Some(quote!(glue::SharedArray { param: glue::param::<#ty>(#name), len: #len }))
            },
        );
        let params = self.params.iter().map(|param| {
            let Param { name, ty, .. } = param;
            let len = (param.shared_len.as_ref()).map_or(quote!(0), |len| quote!(#len));
            // The compiler would drop it from the entry, and shift the arguments after it.
            let empty = format!("`{name}` has no size; pass a `u32` and ignore it");
            quote!({
                assert!(::core::mem::size_of::<#ty>() != 0, #empty);
                (glue::param::<#ty>(#name), #len)
            })
        });
        quote! {
            #bindings
            const KERNEL_BLOCK: usize = #block;
            #[allow(dead_code)]
            const KERNEL_MIN_BLOCKS: usize = #min_blocks;
            const KERNEL_SHARED: &[glue::SharedArray] = &[#(#arrays),*];
            #[allow(dead_code)]
            const KERNEL_LAYOUT: u32 = glue::layout(KERNEL_BLOCK, &[#(#params),*]);
        }
    }

    /// Calls the function on a thread of `core`, with `raw(i)` as the i-th passed argument.
    fn call(&self, core: TokenStream, raw: impl Fn(usize) -> TokenStream) -> TokenStream {
        let (name, generics) = (&self.function.sig.ident, &self.generics);
        let thread = Ident::new("thread", Span::mixed_site());
        let (mut passed, mut fixed) = (0..usize::MAX, 0..usize::MAX);
        let arguments = self.params.iter().map(|param| {
            if param.shared_len.is_some() {
                let index = fixed.next();
                quote!(glue::shared(
                    &#thread,
                    const { glue::shared_offset(KERNEL_SHARED, #index) },
                    const { KERNEL_SHARED[#index].len },
                ))
            } else {
                let raw = passed.next().map(&raw);
                quote!(glue::FromRaw::from_raw(&#thread, #raw))
            }
        });
        quote! {
            // SAFETY: whoever launches an entry follows its calling convention.
            unsafe {
                let #thread = glue::thread(#core, KERNEL_BLOCK);
                #name::<#(#generics),*>(&#thread, #(#arguments),*)
            }
        }
    }

    fn description(&self, instance: &Instance) -> TokenStream {
        let name = self.entry_name(instance);
        let id = identity::entry_id(&name, self.source.clone());
        let ptx = identity::ptx(&name, id);
        let constants = self.constants(instance);
        let params = self
            .passed()
            .map(|Param { name, ty, .. }| quote!(glue::param::<#ty>(#name)));
        let machine = Ident::new("machine", Span::mixed_site());
        let call = self.call(
            quote!(glue::core(#machine)),
            |index| quote!(glue::argument(#machine, #index)),
        );
        quote!({
            #constants
            unsafe fn emulate_thread(#machine: &dyn ::kernels_gpu::machine::Machine) {
                #call
            }
            ::kernels_gpu::entry::Entry(glue::EntryParts {
                name: #name,
                id: #id,
                ptx: #ptx,
                params: &[#(#params),*],
                block: KERNEL_BLOCK,
                shared_arrays: KERNEL_SHARED,
                shared_bytes: glue::shared_offset(KERNEL_SHARED, KERNEL_SHARED.len()),
                emulate: emulate_thread,
            })
        })
    }

    fn ptx_entry(&self, instance: &Instance) -> TokenStream {
        let name = self.entry_name(instance);
        let id = identity::entry_id(&name, self.source.clone());
        let constants = self.constants(instance);
        let argument = |index: usize| format_ident!("argument_{index}", span = Span::mixed_site());
        let arguments = self.passed().enumerate().map(|(index, Param { ty, .. })| {
            let argument = argument(index);
            quote!(#argument: glue::ByValue<<#ty as glue::FromRaw<'static>>::Raw>)
        });
        let record = Ident::new("fault_record", Span::mixed_site());
        let core =
            quote!(glue::core::<#id, KERNEL_BLOCK, KERNEL_MIN_BLOCKS, KERNEL_LAYOUT>(#record));
        let call = self.call(core, |index| {
            let argument = argument(index);
            quote!(#argument.0)
        });
        let entry = identity::wants_entries().then(|| {
            quote! {
                glue::ptx_entry! {
                    #[unsafe(export_name = #name)]
                    #[allow(improper_ctypes_definitions, clippy::too_many_arguments)]
                    fn kernel_entry(#record: u64, #(#arguments),*) {
                        #call
                    }
                }
            }
        });
        // With no entry the constants stay, so that what only they use does not count as unused.
        quote! {
            #[cfg(target_arch = "nvptx64")]
            #[allow(dead_code, unused_imports)]
            const _: () = {
                use ::kernels_gpu::__private as glue;
                #constants
                #entry
            };
        }
    }
}
