//! Checks a kernel's signature and reads its parameters.

use quote::ToTokens;
use syn::{
    Attribute, Error, Expr, FnArg, GenericArgument, Pat, PathArguments, Result, ReturnType,
    Signature, Type,
};

const VIEWS: [&str; 4] = ["In", "Out", "Shared", "Constant"];

/// A parameter after the thread.
pub struct Param {
    pub name: String,
    /// Its type, with `'static` standing for the launch's lifetime.
    pub ty: Type,
    /// The length in `#[shared(…)]`.
    pub shared_len: Option<Expr>,
}

/// Takes the `#[shared]` attributes off `signature` as it reads it.
pub fn params(signature: &mut Signature) -> Result<Vec<Param>> {
    let qualifier = signature
        .to_token_stream()
        .into_iter()
        .next()
        .filter(|first| first.to_string() != "fn");
    if let Some(word) = qualifier {
        return Err(Error::new_spanned(
            &word,
            format!("a kernel cannot be `{word}`"),
        ));
    }
    if let ReturnType::Type(_, result) = &signature.output {
        return Err(Error::new_spanned(
            result,
            "a kernel returns nothing: write results to an `Out<T>`",
        ));
    }
    if !signature.ident.to_string().is_ascii() {
        return Err(Error::new_spanned(
            &signature.ident,
            "PTX allows only ASCII in a kernel's name",
        ));
    }
    if !signature.inputs.first().is_some_and(is_thread) {
        return Err(Error::new_spanned(
            &signature.ident,
            "a kernel's first parameter is `thread: &Thread`",
        ));
    }
    signature.inputs.iter_mut().skip(1).map(param).collect()
}

/// Refuses what would make the function unsafe to call.
pub fn check_attributes(attributes: &[Attribute]) -> Result<()> {
    let needs_features = |attribute: &&Attribute| attribute.path().is_ident("target_feature");
    attributes
        .iter()
        .find(needs_features)
        .map_or(Ok(()), |attribute| {
            let message =
                "a kernel cannot have `target_feature`: it runs on any GPU and on any CPU";
            Err(Error::new_spanned(attribute, message))
        })
}

fn is_thread(input: &FnArg) -> bool {
    let FnArg::Typed(input) = input else {
        return false;
    };
    let Type::Reference(reference) = &*input.ty else {
        return false;
    };
    reference.mutability.is_none()
        && last_name(&reference.elem).is_some_and(|name| name == "Thread")
}

fn last_name(ty: &Type) -> Option<String> {
    let Type::Path(path) = ty else { return None };
    Some(path.path.segments.last()?.ident.to_string())
}

fn param(input: &mut FnArg) -> Result<Param> {
    let FnArg::Typed(input) = input else {
        return Err(Error::new_spanned(input, "a kernel is a free function"));
    };
    let Pat::Ident(pattern) = &*input.pat else {
        return Err(Error::new_spanned(
            &input.pat,
            "give the parameter a plain name",
        ));
    };
    let mut shared_len = None;
    for attribute in input
        .attrs
        .extract_if(.., |attribute| attribute.path().is_ident("shared"))
    {
        if last_name(&input.ty).is_none_or(|name| name != "Shared") {
            return Err(Error::new_spanned(
                &input.ty,
                "#[shared(LEN)] goes on a `Shared<T>` parameter",
            ));
        }
        shared_len = Some(attribute.parse_args()?);
    }
    Ok(Param {
        name: pattern.ident.to_string(),
        ty: with_static_lifetime(&input.ty)?,
        shared_len,
    })
}

fn with_static_lifetime(ty: &Type) -> Result<Type> {
    if matches!(ty, Type::Reference(_) | Type::Ptr(_) | Type::Slice(_)) {
        let message = "a kernel cannot take a reference or a pointer: use `In<T>` to read and `Out<T>` to write";
        return Err(Error::new_spanned(ty, message));
    }
    let mut marked = ty.clone();
    if let Type::Path(path) = &mut marked
        && let Some(last) = path.path.segments.last_mut()
        && VIEWS.iter().any(|view| last.ident == view)
        && let PathArguments::AngleBracketed(arguments) = &mut last.arguments
    {
        let forever = syn::parse_quote!('static);
        match arguments.args.first_mut() {
            Some(GenericArgument::Lifetime(lifetime)) if lifetime.ident != "_" => {
                return Err(Error::new_spanned(
                    lifetime,
                    "a view lasts only for the launch: leave its lifetime out",
                ));
            }
            Some(elided @ GenericArgument::Lifetime(_)) => *elided = forever,
            _ => arguments.args.insert(0, forever),
        }
    }
    Ok(marked)
}
