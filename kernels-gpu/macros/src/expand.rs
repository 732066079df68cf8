//! Writes a kernel's PTX entries, emulator entries and typed handle.
//!
//! Only local variables are hygienic in a macro's output. So wherever the user's tokens stand, the
//! output defines no name of its own and uses only absolute paths.

use crate::identity;
use crate::options::{Instance, Options, generic_names, type_key};
use crate::signature::{self, Param};
use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};
use syn::{ItemFn, Result, ext::IdentExt};

struct Kernel {
    /// The path of `kernels_gpu`.
    root: TokenStream,
    function: ItemFn,
    options: Options,
    params: Vec<Param>,
    generics: Vec<Ident>,
    origin: Origin,
}

/// What the user wrote, of which a kernel is made.
pub struct Origin {
    pub name: Ident,
    /// What follows that in the entry's name, before the kernel's own generic arguments.
    pub suffix: String,
    pub source: TokenStream,
    /// Whether it is a `#[gpu]` function, whose arguments are not limited to a tuple's.
    pub is_function: bool,
}

pub fn kernel(
    root: TokenStream,
    options: TokenStream,
    function: TokenStream,
) -> Result<TokenStream> {
    let function: ItemFn = syn::parse2(function)?;
    signature::check_attributes(&function.attrs)?;
    let (signature, block) = (&function.sig, &function.block);
    let origin = Origin {
        name: signature.ident.clone(),
        suffix: String::new(),
        source: quote!(#options #signature #block),
        is_function: false,
    };
    kernel_of(root, syn::parse2(options)?, function, origin)
}

pub fn kernel_of(
    root: TokenStream,
    options: Options,
    mut function: ItemFn,
    origin: Origin,
) -> Result<TokenStream> {
    let kernel = Kernel {
        params: signature::params(&mut function.sig)?,
        generics: generic_names(&function.sig.generics)?,
        root,
        options,
        function,
        origin,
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

    fn needs_newer_gpu(&self) -> bool {
        (self.options.target.as_ref()).is_some_and(|target| target != "Sm75")
    }

    /// The type that shares the function's name, with its `kernel()`.
    fn handle(&self, instances: usize) -> TokenStream {
        let (visibility, signature) = (&self.function.vis, &self.function.sig);
        let (root, name) = (&self.root, &signature.ident);
        let text = name.unraw().to_string();
        let (generics, _, bounds) = signature.generics.split_for_impl();
        let types = self.passed().map(|param| &param.ty);
        let (key, indices) = (self.key(), 0..instances);
        let doc = format!("Launches [`{text}()`] through [`{text}::kernel`].");
        let hidden = (self.function.attrs.iter()).filter(|attribute| {
            attribute.path().is_ident("doc") && attribute.meta.require_list().is_ok()
        });
        quote! {
            #[doc = #doc]
            #(#hidden)*
            #[allow(non_camel_case_types, dead_code)]
            #visibility enum #name {}

            #[cfg(not(target_arch = "nvptx64"))]
            impl #name {
                /// The typed handle to launch.
                #[inline]
                #[allow(clippy::type_complexity, dead_code)]
                #visibility fn kernel #generics () -> #root::Kernel<(#(#types,)*)> #bounds {
                    let __entry = ::core::option::Option::None
                        #(.or(<Self as #root::__private::Instance<#indices>>::entry(#key)))*;
                    // SAFETY: the entry was made from this signature with these arguments.
                    unsafe { #root::__private::kernel(#text, __entry) }
                }
            }
        }
    }

    /// An expression that tells one choice of generic arguments from the others.
    fn key(&self) -> TokenStream {
        type_key(&self.root, &self.function.sig.generics)
    }

    /// One choice of generic arguments: its constants, its emulator entry and its PTX entry.
    fn instance(&self, index: usize, instance: &Instance) -> TokenStream {
        let (root, origin) = (&self.root, &self.origin);
        let glue = quote!(#root::__private);
        let (function, generics) = (&self.function.sig.ident, &self.generics);
        let this = quote!(<#function as #glue::Instance<#index>>);
        let name = format!(
            "{}{}{}",
            origin.name.unraw(),
            origin.suffix,
            instance.suffix
        );
        let id = identity::entry_id(&name, origin.source.clone());
        let ptx = identity::ptx(root, origin, &name, id, self.needs_newer_gpu());
        let (bindings, key, constants) = (&instance.bindings, self.key(), self.constants(&this));
        let types = self.params.iter().map(|param| &param.ty);
        let emulate = self.call(
            &this,
            quote!(#glue::core(__machine, #this::TARGET)),
            |index| quote!(#glue::argument(__machine, #index)),
        );
        let entry = identity::wants_entries().then(|| self.ptx_entry(&this, &name, id));
        quote! {
            const _: () = {
                #bindings
                // Whatever other attributes made of the function, it is safe and has these types.
                #[allow(clippy::type_complexity)]
                const _: fn(&'static #root::Thread<'static>, #(#types),*) =
                    #function::<#(#generics),*>;
                const _: ::core::primitive::u32 = #this::LAYOUT;

                impl #glue::Instance<#index> for #function {
                    #constants

                    #[cfg(not(target_arch = "nvptx64"))]
                    unsafe fn emulate(__machine: &dyn #root::machine::Machine) {
                        #emulate
                    }

                    #[cfg(not(target_arch = "nvptx64"))]
                    #[inline]
                    fn entry(
                        __key: ::core::any::TypeId,
                    ) -> ::core::option::Option<&'static #root::entry::Entry> {
                        (__key == #key).then_some({
                            static __ENTRY: #root::entry::Entry = {
                                #ptx
                                #glue::entry::<#function, #index>(#name, #id, __PTX.0, __PTX.1)
                            };
                            &__ENTRY
                        })
                    }
                }

                #entry
            };
        }
    }

    fn constants(&self, this: &TokenStream) -> TokenStream {
        let (root, is_function) = (&self.root, self.origin.is_function);
        let (glue, usize) = (quote!(#root::__private), quote!(::core::primitive::usize));
        let or_zero = |count: &Option<_>| count.as_ref().map_or(quote!(0), |count| quote!(#count));
        let (block, min_blocks) = (
            or_zero(&self.options.block),
            or_zero(&self.options.min_blocks),
        );
        let target = (self.options.target.iter()).map(
            |target| quote!(const TARGET: #root::entry::Target = #root::entry::Target::#target;),
        );
        let cluster =
            (self.options.cluster.iter()).map(|blocks| quote!(const CLUSTER: #usize = #blocks;));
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
            #(#target)*
            #(#cluster)*
            const PARAMS: &'static [#root::entry::Param] = &[#(#passed),*];
            const SHARED: &'static [#glue::SharedArray] = &[#(#arrays),*];
            const LAYOUT: ::core::primitive::u32 = {
                #(#checks)*
                ::core::assert!(
                    #is_function || #count <= #glue::MAX_PARAMS,
                    "this kernel takes too many arguments: group values in a `Pod` struct"
                );
                #glue::layout(#this::BLOCK, #this::CLUSTER, &[#(#layout),*])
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
        let root = &self.root;
        let glue = quote!(#root::__private);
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
                let index = passed.next();
                let raw = index.map(&raw);
                quote!(#glue::FromRaw::from_raw::<#index>(&__thread, #raw))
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
        let root = &self.root;
        let (glue, symbol) = (quote!(#root::__private), identity::symbol(name));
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
            { ::core::line!() },
            { #this::TARGET as ::core::primitive::usize },
            { #this::CLUSTER },
        >(__fault_record));
        let call = self.call(this, core, |index| {
            let argument = argument(index);
            quote!(#argument.0)
        });
        let newer = self.needs_newer_gpu().then(|| quote!(newer));
        quote! {
            #[cfg(target_arch = "nvptx64")]
            const _: () = {
                #glue::ptx_entry! {
                    #newer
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
