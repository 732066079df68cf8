//! `#[derive(DeviceValue)]`: a struct travels as the tuple of its fields does.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{Data, DeriveInput, Error, Result};

/// `root` is the path of `kernels_gpu`.
pub fn derive(root: TokenStream, item: TokenStream) -> Result<TokenStream> {
    let item: DeriveInput = syn::parse2(item)?;
    let name = &item.ident;
    let (Data::Struct(data), true) = (&item.data, item.generics.params.is_empty()) else {
        let message =
            "only a struct with no generic parameters can derive `DeviceValue`; use a tuple";
        return Err(Error::new_spanned(name, message));
    };
    let members: Vec<_> = data.fields.members().collect();
    let locals: Vec<_> = (0..members.len())
        .map(|index| format_ident!("__field_{index}"))
        .collect();
    let nested = |parts: Vec<TokenStream>| {
        let pairs = parts
            .into_iter()
            .rev()
            .reduce(|rest, first| quote!((#first, #rest)));
        pairs.ok_or_else(|| Error::new_spanned(name, "a `DeviceValue` needs a field"))
    };
    let types = nested(
        data.fields
            .iter()
            .map(|syn::Field { ty, .. }| quote!(#ty))
            .collect(),
    )?;
    let tuple = nested(locals.iter().map(|local| quote!(#local)).collect())?;
    let glue = quote!(#root::__function);
    Ok(quote! {
        impl #root::DeviceValue<#glue::Custom> for #name {
            type Flat = [::core::primitive::u32; #glue::flat_words::<#types, _>()];

            #[inline(always)]
            fn flatten(self) -> Self::Flat {
                let Self { #(#members: #locals),* } = self;
                #glue::to_words(#tuple)
            }

            #[inline(always)]
            fn restore(__flat: Self::Flat) -> Self {
                let #tuple: #types = #glue::from_words(&__flat);
                Self { #(#members: #locals),* }
            }
        }
    })
}
