//! The arguments of `#[kernel(…)]`.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::parse::{Parse, ParseStream};
use syn::{Error, Expr, GenericArgument, GenericParam, Generics, Ident, Result, Token};

#[derive(Default)]
pub struct Options {
    pub block: Option<Expr>,
    pub min_blocks: Option<Expr>,
    /// A variant of `Target`.
    pub target: Option<Ident>,
    /// The blocks in a cluster. Only the library's own kernels can make use of them.
    pub cluster: Option<Expr>,
    lists: Vec<(Ident, Vec<TokenStream>)>,
}

impl Parse for Options {
    fn parse(input: ParseStream) -> Result<Self> {
        let mut options = Self::default();
        while !input.is_empty() {
            let key: Ident = input.parse()?;
            input.parse::<Token![=]>()?;
            let repeated = if key == "block" {
                options.block.replace(input.parse()?).is_some()
            } else if key == "min_blocks" {
                options.min_blocks.replace(input.parse()?).is_some()
            } else if key == "target" {
                options.target.replace(target(input)?).is_some()
            } else if key == "__cluster" {
                options.cluster.replace(input.parse()?).is_some()
            } else if let Some(list) = list(input)? {
                let repeated = options.lists.iter().any(|(name, _)| *name == key);
                options.lists.push((key.clone(), list));
                repeated
            } else {
                let message = "expected `block = N`, `min_blocks = N`, `target = sm_80` or a list such as `T = [f32, u32]`";
                return Err(Error::new_spanned(key, message));
            };
            if repeated {
                return Err(Error::new_spanned(&key, format!("`{key}` is given twice")));
            }
            if !input.is_empty() {
                input.parse::<Token![,]>()?;
            }
        }
        if let (None, Some(min_blocks)) = (&options.block, &options.min_blocks) {
            return Err(Error::new_spanned(min_blocks, "`min_blocks` needs `block`"));
        }
        Ok(options)
    }
}

fn target(input: ParseStream) -> Result<Ident> {
    let name: Ident = input.parse()?;
    match name.to_string().strip_prefix("sm_") {
        Some(number @ ("75" | "80" | "90" | "90a")) => {
            Ok(Ident::new(&format!("Sm{number}"), name.span()))
        }
        _ => Err(Error::new_spanned(
            name,
            "the target is `sm_75`, `sm_80`, `sm_90` or `sm_90a`",
        )),
    }
}

syn::custom_keyword!(Number);

/// The arguments in brackets, or the six types for `Number`.
fn list(input: ParseStream) -> Result<Option<Vec<TokenStream>>> {
    if input.parse::<Option<Number>>()?.is_some() {
        let types = quote!(f32 f64 i32 u32 i64 u64);
        return Ok(Some(types.into_iter().map(TokenStream::from).collect()));
    }
    if !input.peek(syn::token::Bracket) {
        return Ok(None);
    }
    let list;
    syn::bracketed!(list in input);
    let items = list.parse_terminated(GenericArgument::parse, Token![,])?;
    Ok(Some(items.iter().map(|item| quote!(#item)).collect()))
}

/// One choice of generic arguments.
#[derive(Clone, Default)]
pub struct Instance {
    /// What follows the function's name in the entry's name.
    pub suffix: String,
    /// Items that bind each generic parameter's name to its argument.
    pub bindings: TokenStream,
}

impl Options {
    /// Every combination of the listed arguments.
    pub fn instances(&self, generics: &Generics) -> Result<Vec<Instance>> {
        let names = generic_names(generics)?;
        if let Some((stray, _)) = self.lists.iter().find(|(name, _)| !names.contains(name)) {
            return Err(Error::new_spanned(
                stray,
                format!("the kernel has no parameter `{stray}`"),
            ));
        }
        let mut instances = vec![Instance::default()];
        for (param, name) in generics.params.iter().zip(&names) {
            let listed = self
                .lists
                .iter()
                .find(|(listed, list)| listed == name && !list.is_empty());
            let Some((_, arguments)) = listed else {
                let message = format!(
                    "list what to compile for `{name}` in the attribute, as in `{name} = [f32, u32]`"
                );
                return Err(Error::new_spanned(name, message));
            };
            instances = instances
                .iter()
                .flat_map(|instance| {
                    arguments
                        .iter()
                        .map(|argument| instance.with(param, name, argument))
                })
                .collect();
        }
        Ok(instances)
    }
}

impl Instance {
    fn with(&self, param: &GenericParam, name: &Ident, argument: &TokenStream) -> Self {
        let mut next = self.clone();
        let text = argument.to_string();
        for word in text
            .split(|c: char| !c.is_ascii_alphanumeric())
            .filter(|word| !word.is_empty())
        {
            next.suffix = format!("{}_{word}", next.suffix);
        }
        next.bindings.extend(match param {
            GenericParam::Const(_) => quote!(const #name: ::core::primitive::usize = #argument;),
            _ => quote!(type #name = #argument;),
        });
        next
    }
}

/// An expression that tells one choice of the `generics`' arguments from the others.
pub fn type_key(root: &TokenStream, generics: &Generics) -> TokenStream {
    let types = generics.params.iter().map(|param| match param {
        GenericParam::Const(syn::ConstParam { ident, .. }) => {
            quote!(#root::__private::Const<#ident>)
        }
        GenericParam::Type(param) => param.ident.to_token_stream(),
        GenericParam::Lifetime(_) => quote!(()),
    });
    quote!(::core::any::TypeId::of::<(#(#types,)*)>())
}

pub fn generic_names(generics: &Generics) -> Result<Vec<Ident>> {
    let name = |param: &GenericParam| match param {
        GenericParam::Type(param) => Ok(param.ident.clone()),
        GenericParam::Const(param) => Ok(param.ident.clone()),
        GenericParam::Lifetime(_) => Err(Error::new_spanned(
            param,
            "a kernel takes no lifetimes: its views last for the launch",
        )),
    };
    generics.params.iter().map(name).collect()
}
