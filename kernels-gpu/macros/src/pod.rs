//! `#[derive(Pod)]` for crates that do not depend on bytemuck.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Data, DeriveInput, Error, Result, Token, punctuated::Punctuated};

/// Implements `Pod` and `Zeroable`. `root` is the path of `kernels_gpu`.
pub fn pod(root: TokenStream, item: TokenStream) -> Result<TokenStream> {
    let item: DeriveInput = syn::parse2(item)?;
    let name = &item.ident;
    let refuse = |message| Err(Error::new_spanned(name, message));
    let Data::Struct(data) = &item.data else {
        return refuse("only a struct can be `Pod`: any bits must be a valid value");
    };
    let mut reprs = Vec::new();
    for attribute in item
        .attrs
        .iter()
        .filter(|each| each.path().is_ident("repr"))
    {
        reprs.extend(
            attribute.parse_args_with(Punctuated::<syn::Meta, Token![,]>::parse_terminated)?,
        );
    }
    let has = |repr: &str| reprs.iter().any(|meta| meta.path().is_ident(repr));
    if !has("C") && !has("transparent") {
        return refuse("add #[repr(C)], so that the host and the GPU lay the struct out alike");
    }
    let is_packed = reprs
        .iter()
        .any(|meta| matches!(meta, syn::Meta::Path(path) if path.is_ident("packed")));
    let cannot_pad = has("transparent") || is_packed;
    if !item.generics.params.is_empty() && !cannot_pad {
        return refuse("a generic struct may have padding, so it cannot derive `Pod`");
    }

    let types: Vec<_> = data.fields.iter().map(|field| &field.ty).collect();
    let mut generics = item.generics.clone();
    let bounds = &mut generics.make_where_clause().predicates;
    bounds.extend(
        types
            .iter()
            .map(|ty| -> syn::WherePredicate { syn::parse_quote!(#ty: #root::Pod) }),
    );
    bounds.push(syn::parse_quote!(Self: ::core::marker::Copy + 'static));
    let (params, arguments, bounds) = generics.split_for_impl();
    let padded =
        format!("`{name}` has padding: put its widest fields first, and fill any gap with a field");
    let check = (!cannot_pad).then(|| {
        quote! {
            const _: () = ::core::assert!(
                ::core::mem::size_of::<#name>() == 0 #(+ ::core::mem::size_of::<#types>())*,
                #padded
            );
        }
    });
    Ok(quote! {
        #check
        // SAFETY: the layout is fixed and has no padding, and every field is `Pod`.
        unsafe impl #params #root::Zeroable for #name #arguments #bounds {}
        // SAFETY: as above.
        unsafe impl #params #root::Pod for #name #arguments #bounds {}
    })
}
