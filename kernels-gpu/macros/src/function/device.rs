//! The code that runs on the device: the body, and a kernel around it for each instance.

use super::body::{call, result};
use super::params::{Kind, Param};
use super::steps::Extent;
use super::{Function, Output};
use crate::expand::{Origin, kernel_of};
use crate::options::{Instance, type_key};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote};
use syn::{Result, parse_quote};

impl Function {
    pub(super) fn device(&self) -> Result<TokenStream> {
        let (name, body) = (&self.item.sig.ident, self.body_function());
        let kernels = self.instances.iter().map(|instance| self.kernel(instance));
        let kernels = kernels.collect::<Result<Vec<_>>>()?;
        let lints = self
            .item
            .attrs
            .iter()
            .filter(|attribute| attribute.path().is_ident("allow"));
        let root = &self.root;
        Ok(quote! {
            #(#lints)*
            #[allow(dead_code, clippy::type_complexity, clippy::multiple_bound_locations)]
            impl #name {
                #body

                /// The kernel for the generic arguments that `__key` stands for.
                #[allow(unused_variables)]
                fn __kernel_for(
                    __key: ::core::any::TypeId,
                ) -> ::core::option::Option<(&'static #root::entry::Entry, #root::__function::Needs)> {
                    #(#kernels)*
                    ::core::option::Option::None
                }
            }
        })
    }

    fn outputs(&self) -> Vec<Ident> {
        let local = |index| format_ident!("__output_{index}", span = Span::mixed_site());
        (0..self.buffers().len()).map(local).collect()
    }

    /// The user's code, which takes all its arguments as one tuple.
    fn body_function(&self) -> TokenStream {
        let (root, call, result, outputs) = (&self.root, call(), result(), self.outputs());
        let glue = quote!(#root::__function);
        let (generics, _, bounds) = self.item.sig.generics.split_for_impl();
        let (names, buffers) = (&self.generics, self.buffers());
        let views = self.params.iter().map(|param| param.local("view"));
        let types = self.params.iter().map(|Param { kind, ty, .. }| match kind {
            Kind::Value => quote!(#ty),
            Kind::Slice => quote!(#root::In<'__launch, #ty>),
            Kind::SliceMut => quote!(#root::Out<'__launch, #ty>),
        });
        let mut generics: syn::Generics = parse_quote!(#generics);
        generics.params.insert(0, parse_quote!('__launch));
        let bindings = (0..self.params.len()).map(|index| self.binding(index));

        let (before, after, mut terminal) = (
            &self.body.before,
            &self.body.after,
            self.body.terminal.clone(),
        );
        if self.walks {
            let pipeline = terminal.receiver;
            terminal.receiver = parse_quote!(#pipeline.__one_by_one());
        }
        let (returned, rest) = match &self.output {
            Output::Value(ty) => (quote!(#ty), quote!(.then(|#result| -> #ty { #(#after)* }))),
            _ => {
                terminal.turbofish = None;
                let given = terminal.args;
                terminal.args = parse_quote!(#(#outputs,)* #given);
                (quote!(()), quote!())
            }
        };
        if let Some(turbofish) = terminal
            .turbofish
            .as_mut()
            .filter(|_| terminal.method == "sum")
        {
            turbofish.args.push(parse_quote!(_));
        }
        quote! {
            #[inline(always)]
            fn __body #generics (
                (#call, #(#views,)* #(#outputs,)*): (#glue::Call<'__launch>, #(#types,)* #(#root::Out<'__launch, #buffers>,)*),
            ) -> #glue::Outcome<#returned, impl #glue::Terminal + use<#(#names),*>> #bounds {
                #[allow(unused_imports)]
                #[cfg(target_arch = "nvptx64")]
                use #root::{Float as _, Number as _};
                #(#bindings)*
                #(#before)*
                #terminal #rest
            }
        }
    }

    /// Gives a parameter its own name, and its part of the launch if it is a source.
    fn binding(&self, index: usize) -> TokenStream {
        let (root, call, param) = (&self.root, call(), &self.params[index]);
        let (pattern, view, part) = (&param.pattern, param.local("view"), param.local("part"));
        let glue = quote!(#root::__function);
        let (is_whole_source, is_part_source) = self.source_uses(index);
        let value = match param.kind {
            Kind::Value => quote!(#view),
            _ if self.is_indexed[index] => quote!(#glue::Elements::of(#view)),
            _ if self.is_streamed(index) => quote!(#glue::Length(#call.pass.whole_len)),
            _ => quote!(#glue::Length(#view.len())),
        };
        let elements = match self.is_streamed(index) {
            true => Some(quote!(let #part = #view;)),
            false => is_whole_source.then(|| quote!(let #part = #call.part_of(#view, ..);)),
        };
        let is_extent =
            matches!(self.body.extent, Some((_, Extent::Slice(_, slice))) if slice == index);
        let is_used = (is_whole_source || is_part_source || is_extent)
            .then(|| quote!(#[allow(unused_variables)]));
        quote!(#elements #is_used let #pattern = #value;)
    }

    /// A block that returns the instance's kernel if it is the one asked for.
    fn kernel(&self, instance: &Instance) -> Result<TokenStream> {
        let (root, name, generics) = (&self.root, &self.item.sig.ident, &self.generics);
        let (glue, word) = (quote!(#root::__function), quote!(::core::primitive::u32));
        let (call, outputs, buffers) = (call(), self.outputs(), self.buffers());
        let (mut inputs, mut arguments) = (Vec::new(), Vec::new());
        for param @ Param { kind, ty, .. } in &self.params {
            let (name, memory) = (param.name(), format_ident!("{}_on_device", param.name()));
            inputs.push(match kind {
                Kind::Value => {
                    quote!(#name: [#word; #glue::flat_words::<#ty, _>()], #memory: #root::In<#word>)
                }
                Kind::Slice => quote!(#name: #root::In<#ty>),
                Kind::SliceMut => quote!(#name: #root::Out<#ty>),
            });
            arguments.push(match kind {
                Kind::Value => quote!(#call.value::<#ty, _, _>(#name, #memory)),
                _ => quote!(#name),
            });
        }
        let run = quote!(#name::__body::<#(#generics),*>((#call, #(#arguments,)* #(#outputs,)*)).0);
        let run = match self.output {
            Output::Value(_) => quote!(#call.finish(#run);),
            _ => quote!(#run;),
        };
        let function = parse_quote! {
            fn __kernel(
                __thread: &#root::Thread,
                __pass: #glue::Pass,
                __scratch: #root::Out<::core::primitive::u64>,
                __spare: #root::Out<::core::primitive::u64>,
                __result: #root::Out<#word>,
                #(#outputs: #root::Out<#buffers>,)*
                #(#inputs,)*
                #[shared(__NEEDS.shared_len)] __shared: #root::Shared<#word>,
            ) {
                let #call = #glue::Call { thread: __thread, pass: __pass, scratch: __scratch, spare: __spare, result: __result, shared: __shared };
                #run
            }
        };
        let origin = Origin {
            name: name.clone(),
            suffix: instance.suffix.clone(),
            source: self.source.clone(),
            is_function: true,
        };
        let options = parse_quote!(block = __NEEDS.block, min_blocks = __NEEDS.min_blocks);
        let kernel = kernel_of(root.clone(), options, function, origin)?;
        let (bindings, key) = (&instance.bindings, type_key(root, &self.item.sig.generics));
        Ok(quote!({
            #bindings
            const __NEEDS: #glue::Needs = #glue::needs(#name::__body::<#(#generics),*>);
            #kernel
            #[cfg(not(target_arch = "nvptx64"))]
            if __key == #key {
                return __kernel::kernel().entry().map(|__entry| (__entry, __NEEDS));
            }
        }))
    }
}
