//! The functions that the host calls.

use super::lengths::{Lengths, lengths};
use super::params::{Kind, Param};
use super::{Function, Output};
use crate::options::type_key;
use proc_macro2::{Ident, Span, TokenStream};
use quote::quote;
use syn::{Result, ReturnType, ext::IdentExt};

impl Function {
    pub(super) fn host(&self) -> Result<TokenStream> {
        let (root, signature) = (&self.root, &self.item.sig);
        let (name, visibility, attributes) = (&signature.ident, &self.item.vis, &self.item.attrs);
        let (generics, _, bounds) = signature.generics.split_for_impl();
        let (api, glue) = (quote!(::host::function), quote!(#root::__function));
        let lengths = lengths(&glue, &self.body, &self.params)?;
        let [stream, target] =
            ["stream", "target"].map(|name| Ident::new(name, Span::mixed_site()));
        let inputs: Vec<_> = self
            .params
            .iter()
            .map(|param| input(param, &lengths))
            .collect();
        let invocation = self.invocation(&stream, &lengths);
        let form = |name: TokenStream,
                    extra: TokenStream,
                    returned: TokenStream,
                    finish: TokenStream| {
            quote! {
                #[allow(clippy::too_many_arguments, clippy::type_complexity)]
                #visibility fn #name #generics (#stream: &::host::Stream, #(#inputs,)* #extra) -> ::host::Result<#returned> #bounds {
                    #invocation.#finish
                }
            }
        };

        let declared = match &signature.output {
            ReturnType::Default => quote!(()),
            ReturnType::Type(_, ty) => quote!(#ty),
        };
        let plain = form(
            quote!(#name),
            quote!(),
            declared.clone(),
            match &self.output {
                Output::Nothing => quote!(for_each()),
                Output::Value(_) => quote!(value()),
                Output::Buffers(types) if types.len() == 1 => quote!(collect()),
                Output::Buffers(_) => quote!(unzip()),
            },
        );
        let queue = matches!(self.output, Output::Value(_)).then(|| {
            let form = form(
                quote!(queue),
                quote!(),
                quote!(::host::Scalar<#declared>),
                quote!(queue()),
            );
            quote!(#[doc = "Queues the function, and leaves its result on the device."] #form)
        });
        let queue_into = (!matches!(self.output, Output::Nothing)).then(|| {
            let extra = quote!(#target: impl #api::Target<#declared>);
            let form = form(quote!(queue_into), extra, quote!(()), quote!(write_to::<#declared>(#target)));
            quote!(#[doc = "Queues the function, and writes its result to the last argument."] #form)
        });
        Ok(quote! {
            #(#attributes)*
            #[cfg(not(target_arch = "nvptx64"))]
            #[allow(dead_code)]
            #plain

            #[cfg(not(target_arch = "nvptx64"))]
            #[allow(dead_code)]
            impl #name {
                #queue
                #queue_into
            }
        })
    }

    /// Statements, and then an expression for the call with its arguments bound.
    fn invocation(&self, stream: &Ident, lengths: &Lengths) -> TokenStream {
        let (root, name) = (&self.root, &self.item.sig.ident);
        let (api, text) = (quote!(::host::function), name.unraw().to_string());
        let key = type_key(root, &self.item.sig.generics);
        let (mut bound, mut visible) = (Vec::new(), Vec::new());
        for (index, param) in self.params.iter().enumerate() {
            let (name, ty, local) = (param.name(), &param.ty, param.local("argument"));
            let (holder, is_streamed) = (param.local("holder"), self.is_streamed(index));
            bound.push(match param.kind {
                Kind::Value => quote!(let #local = #api::Argument::value::<#ty, _>(&#name);),
                Kind::Slice => {
                    quote!(let #local = #api::Argument::slice::<#ty>(&#name, #is_streamed);)
                }
                Kind::SliceMut => quote! {
                    let mut #holder = #name;
                    let #local = #api::Argument::slice_mut::<#ty>(&mut #holder, #is_streamed);
                },
            });
            if param.kind != Kind::Value {
                visible.push(quote!(let #name = #root::__function::Length(#local.len());));
            }
        }
        let (locals, block) = (
            self.params.iter().map(|param| param.local("argument")),
            &lengths.block,
        );
        let [found, invocation] =
            ["__lengths", "__invocation"].map(|name| Ident::new(name, Span::mixed_site()));
        quote! {
            #(#bound)*
            #[allow(unused, clippy::all)]
            let #found = #api::common_length(#text, || { #(#visible)* #block });
            // SAFETY: the kernel was made from the same parameters and result.
            let #invocation = unsafe {
                #api::Invocation::new(#stream, (::core::module_path!(), #text), #name::__kernel_for(#key), #found, [#(#locals),*].into())?
            };
            #invocation
        }
    }
}

/// A value that a length depends on must be on the host.
fn input(param: &Param, lengths: &Lengths) -> TokenStream {
    let (name, ty, api) = (param.name(), &param.ty, quote!(::host::function));
    match param.kind {
        Kind::Value if lengths.params.contains(name) => quote!(#name: #ty),
        Kind::Value => quote!(#name: impl #api::Value<#ty>),
        Kind::Slice => quote!(#name: impl #api::Input<#ty>),
        Kind::SliceMut => quote!(#name: impl #api::InputMut<#ty>),
    }
}
