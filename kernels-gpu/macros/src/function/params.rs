//! Checks a `#[gpu]` function's signature and reads its parameters.

use proc_macro2::{Ident, Span};
use quote::{ToTokens, format_ident};
use syn::{Error, FnArg, GenericArgument, Pat, PatIdent, PathArguments, Result, Signature, Type};

pub struct Param {
    pub pattern: PatIdent,
    pub kind: Kind,
    /// The type of the value, or of the slice's elements.
    pub ty: Type,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Value,
    Slice,
    SliceMut,
}

impl Param {
    pub fn name(&self) -> &Ident {
        &self.pattern.ident
    }

    /// A local variable for some `role` of the parameter, which the user's code cannot name.
    pub fn local(&self, role: &str) -> Ident {
        format_ident!("__{role}_{}", self.name(), span = Span::mixed_site())
    }
}

pub fn params(signature: &Signature) -> Result<Vec<Param>> {
    let first = signature.to_token_stream().into_iter().next();
    if let Some(word) = first.filter(|first| first.to_string() != "fn") {
        return Err(Error::new_spanned(
            &word,
            format!("a #[gpu] function cannot be `{word}`"),
        ));
    }
    if !signature.ident.to_string().is_ascii() {
        return Err(Error::new_spanned(
            &signature.ident,
            "PTX allows only ASCII in a function's name",
        ));
    }
    signature.inputs.iter().map(param).collect()
}

fn param(input: &FnArg) -> Result<Param> {
    let FnArg::Typed(input) = input else {
        return Err(Error::new_spanned(
            input,
            "a #[gpu] function is a free function",
        ));
    };
    let Pat::Ident(pattern) = &*input.pat else {
        return Err(Error::new_spanned(
            &input.pat,
            "give the parameter a plain name",
        ));
    };
    let (kind, ty) = match plain(&input.ty) {
        Type::Reference(reference) => match (plain(&reference.elem), reference.mutability) {
            (Type::Slice(slice), None) => (Kind::Slice, &*slice.elem),
            (Type::Slice(slice), Some(_)) => (Kind::SliceMut, &*slice.elem),
            _ => {
                let message = "a #[gpu] function takes `&[T]`, `&mut [T]`, and values; its caller \
                               passes a `Vec` or a `Buffer` for a slice";
                return Err(Error::new_spanned(reference, message));
            }
        },
        value => (Kind::Value, value),
    };
    Ok(Param {
        pattern: pattern.clone(),
        kind,
        ty: ty.clone(),
    })
}

fn plain(ty: &Type) -> &Type {
    match ty {
        Type::Group(group) => plain(&group.elem),
        Type::Paren(paren) => plain(&paren.elem),
        other => other,
    }
}

/// The `T`s of a type that is `Buffer<T>`, or a tuple of those.
pub fn buffer_elements(ty: &Type) -> Option<Vec<Type>> {
    let element = |ty: &Type| {
        let Type::Path(path) = plain(ty) else {
            return None;
        };
        let last = path
            .path
            .segments
            .last()
            .filter(|last| last.ident == "Buffer")?;
        let PathArguments::AngleBracketed(arguments) = &last.arguments else {
            return None;
        };
        match arguments.args.first()? {
            GenericArgument::Type(element) => Some(element.clone()),
            _ => None,
        }
    };
    match plain(ty) {
        Type::Tuple(tuple) => tuple.elems.iter().map(element).collect(),
        single => Some(vec![element(single)?]),
    }
}
