//! Writes a kernel's PTX entries, emulator entries and typed handle.
//!
//! Only local variables are hygienic in a macro's output. So wherever the user's tokens stand, the
//! output defines no name of its own and uses only absolute paths.

use crate::identity;
use crate::options::{Instance, Options, as_type, generic_names};
use crate::signature::{self, Param};
use proc_macro2::{Ident, TokenStream};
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
    signature::check_attributes(&function.attrs)?;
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
    let handle = kernel.handle(instances.len());
    let entries = (instances.iter().enumerate()).map(|(index, each)| kernel.instance(index, each));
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

    /// The type that shares the function's name, with its `kernel()`.
    fn handle(&self, instances: usize) -> TokenStream {
        let (visibility, signature) = (&self.function.vis, &self.function.sig);
        let name = &signature.ident;
        let text = name.unraw().to_string();
        let (generics, _, bounds) = signature.generics.split_for_impl();
        let types = self.passed().map(|param| &param.ty);
        let (key, indices) = (self.key(), 0..instances);
        let doc = format!("Launches [`{text}()`] through [`{text}::kernel`].");
        quote! {
            #[doc = #doc]
            #[allow(non_camel_case_types, dead_code)]
            #visibility enum #name {}

            #[cfg(not(target_arch = "nvptx64"))]
            impl #name {
                /// The typed handle to launch.
                #[inline]
                #[allow(clippy::type_complexity, dead_code)]
                #visibility fn kernel #generics () -> ::kernels_gpu::Kernel<(#(#types,)*)> #bounds {
                    let __entry = ::core::option::Option::None
                        #(.or(<Self as ::kernels_gpu::__private::Instance<#indices>>::entry(#key)))*;
                    // SAFETY: the entry was made from this signature with these arguments.
                    unsafe { ::kernels_gpu::__private::kernel(#text, __entry) }
                }
            }
        }
    }

    /// An expression that tells one choice of generic arguments from the others.
    fn key(&self) -> TokenStream {
        let params = self.function.sig.generics.params.iter();
        let types = (params.zip(&self.generics)).map(|(param, name)| as_type(param, name));
        quote!(::core::any::TypeId::of::<(#(#types,)*)>())
    }

    /// One choice of generic arguments: its constants, its emulator entry and its PTX entry.
    fn instance(&self, index: usize, instance: &Instance) -> TokenStream {
        let glue = quote!(::kernels_gpu::__private);
        let (function, generics) = (&self.function.sig.ident, &self.generics);
        let this = quote!(<#function as #glue::Instance<#index>>);
        let name = format!("{}{}", function.unraw(), instance.suffix);
        let id = identity::entry_id(&name, self.source.clone());
        let (modules, reason) = identity::modules(&name, id);
        let (bindings, key, constants) = (&instance.bindings, self.key(), self.constants(&this));
        let types = self.params.iter().map(|param| &param.ty);
        let emulate = self.call(
            &this,
            quote!(#glue::core(__machine)),
            |index| quote!(#glue::argument(__machine, #index)),
        );
        let entry = identity::wants_entries().then(|| self.ptx_entry(&this, &name, id));
        quote! {
            const _: () = {
                #bindings
                // Whatever other attributes made of the function, it is safe and has these types.
                #[allow(clippy::type_complexity)]
                const _: fn(&'static ::kernels_gpu::Thread<'static>, #(#types),*) =
                    #function::<#(#generics),*>;
                const _: ::core::primitive::u32 = #this::LAYOUT;

                impl #glue::Instance<#index> for #function {
                    #constants

                    #[cfg(not(target_arch = "nvptx64"))]
                    unsafe fn emulate(__machine: &dyn ::kernels_gpu::machine::Machine) {
                        #emulate
                    }

                    #[cfg(not(target_arch = "nvptx64"))]
                    #[inline]
                    fn entry(
                        __key: ::core::any::TypeId,
                    ) -> ::core::option::Option<&'static ::kernels_gpu::entry::Entry> {
                        (__key == #key).then_some({
                            static __ENTRY: ::kernels_gpu::entry::Entry =
                                #glue::entry::<#function, #index>(#name, #id, #modules, #reason);
                            &__ENTRY
                        })
                    }
                }

                #entry
            };
        }
    }

    fn constants(&self, this: &TokenStream) -> TokenStream {
        let (glue, usize) = (
            quote!(::kernels_gpu::__private),
            quote!(::core::primitive::usize),
        );
        let or_zero = |count: &Option<_>| count.as_ref().map_or(quote!(0), |count| quote!(#count));
        let (block, min_blocks) = (
            or_zero(&self.options.block),
            or_zero(&self.options.min_blocks),
        );
        let checks = self.options.block.iter().map(|_| {
            quote!(::core::assert!(
                ::core::matches!(#this::BLOCK, 1..=1024),
                "a block has 1 to 1024 threads"
            );)
        });
        let describe = |Param { name, ty, .. }: &Param| quote!(#glue::param::<#ty>(#name));
        let arrays = self.params.iter().filter_map(|param| {
            let (len, param) = (param.shared_len.as_ref()?, describe(param));
            Some(quote!(#glue::SharedArray { param: #param, len: #len }))
        });
        let (passed, count) = (self.passed().map(describe), self.passed().count());
        let mut fixed = 0..usize::MAX;
        let layout = self.params.iter().map(|param| {
            let index = param.shared_len.as_ref().and_then(|_| fixed.next());
            let len = index.map_or(quote!(0), |index| quote!(#this::SHARED[#index].len));
            // The compiler would drop it from the entry, and shift the arguments after it.
            let empty = format!("`{}` has no size; pass a `u32` and ignore it", param.name);
            let (ty, param) = (&param.ty, describe(param));
            quote!({
                ::core::assert!(::core::mem::size_of::<#ty>() != 0, #empty);
                (#param, #len)
            })
        });
        quote! {
            const BLOCK: #usize = #block;
            const MIN_BLOCKS: #usize = #min_blocks;
            const PARAMS: &'static [::kernels_gpu::entry::Param] = &[#(#passed),*];
            const SHARED: &'static [#glue::SharedArray] = &[#(#arrays),*];
            const LAYOUT: ::core::primitive::u32 = {
                #(#checks)*
                ::core::assert!(
                    #count <= #glue::MAX_PARAMS,
                    "this kernel takes too many arguments: group values in a `Pod` struct"
                );
                #glue::layout(#this::BLOCK, &[#(#layout),*])
            };
            const PLACE: ::core::primitive::u32 =
                #glue::place(::core::module_path!(), ::core::line!(), ::core::column!());
        }
    }

    /// Calls the function on a thread of `core`, with `raw(i)` as the i-th passed argument.
    fn call(
        &self,
        this: &TokenStream,
        core: TokenStream,
        raw: impl Fn(usize) -> TokenStream,
    ) -> TokenStream {
        let glue = quote!(::kernels_gpu::__private);
        let (name, generics) = (&self.function.sig.ident, &self.generics);
        let (mut passed, mut fixed) = (0..usize::MAX, 0..usize::MAX);
        let arguments = self.params.iter().map(|param| {
            if param.shared_len.is_some() {
                let index = fixed.next();
                quote!(#glue::shared(
                    &__thread,
                    const { #glue::shared_offset(#this::SHARED, #index) },
                    const { #this::SHARED[#index].len },
                ))
            } else {
                let raw = passed.next().map(&raw);
                quote!(#glue::FromRaw::from_raw(&__thread, #raw))
            }
        });
        quote! {
            // SAFETY: whoever launches an entry follows its calling convention.
            unsafe {
                let __thread = #glue::thread(#core, #this::BLOCK);
                #name::<#(#generics),*>(&__thread, #(#arguments),*)
            }
        }
    }

    fn ptx_entry(&self, this: &TokenStream, name: &str, id: u32) -> TokenStream {
        let (glue, symbol) = (quote!(::kernels_gpu::__private), identity::symbol(name));
        let argument = |index: usize| format_ident!("__argument_{index}");
        let arguments = self.passed().enumerate().map(|(index, Param { ty, .. })| {
            let argument = argument(index);
            quote!(#argument: #glue::ByValue<<#ty as #glue::FromRaw<'static>>::Raw>)
        });
        let core = quote!(#glue::core::<
            #id,
            { #this::BLOCK },
            { #this::MIN_BLOCKS },
            { #this::LAYOUT },
            { #this::PLACE },
        >(__fault_record));
        let call = self.call(this, core, |index| {
            let argument = argument(index);
            quote!(#argument.0)
        });
        quote! {
            #[cfg(target_arch = "nvptx64")]
            const _: () = {
                #glue::ptx_entry! {
                    #[unsafe(export_name = #symbol)]
                    #[allow(improper_ctypes_definitions, clippy::too_many_arguments)]
                    fn __entry(__fault_record: ::core::primitive::u64, #(#arguments),*) {
                        #call
                    }
                }
            };
        }
    }
}
