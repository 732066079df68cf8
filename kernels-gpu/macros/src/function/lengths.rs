//! The part of a body that the host runs too: what the lengths of the sources depend on.

use super::body::Body;
use super::params::{Kind, Param};
use super::steps::Extent;
use super::variables::{FreeVariables, Use, bindings};
use proc_macro2::{Ident, Span, TokenStream};
use quote::quote;
use syn::{Error, Result, Stmt, visit::Visit};

pub struct Lengths {
    /// A block that gives `([(name, Option<length>); N], Extent)`, with each slice bound to its `Length`.
    pub block: TokenStream,
    /// The parameters that it uses.
    pub params: Vec<Ident>,
}

pub fn lengths(glue: &TokenStream, body: &Body, params: &[Param]) -> Result<Lengths> {
    let local = |index: usize| Ident::new(&format!("__length_{index}"), Span::mixed_site());
    let (mut needed, mut steps) = (FreeVariables::default(), Vec::new());
    let number = Ident::new("__number", Span::mixed_site());
    // Backwards, so that each statement is met after all that need it.
    for statement in (0..=body.before.len()).rev() {
        match body.before.get(statement) {
            Some(item @ Stmt::Item(_)) => steps.push(quote!(#item)),
            Some(Stmt::Local(local)) => {
                let names = bindings(&local.pat);
                if needed
                    .uses
                    .extract_if(.., |(used, _)| names.contains(used))
                    .count()
                    > 0
                {
                    let mutable = quote!(#local)
                        .into_iter()
                        .take(2)
                        .find(|token| token.to_string() == "mut");
                    mutable.map_or(Ok(()), |token| Err(Error::new_spanned(token, MUTABLE)))?;
                    local
                        .init
                        .iter()
                        .for_each(|init| needed.visit_local_init(init));
                    steps.push(quote!(#local));
                }
            }
            _ => {}
        }
        if let Some((at, Extent::Number(_, expression))) = &body.extent
            && *at == statement
        {
            needed.visit_expr(expression);
            steps.push(quote!(let #number = #expression;));
        }
        let sources = body.sources.iter().enumerate();
        for (index, source) in sources.filter(|(_, source)| source.statement == statement) {
            source
                .range
                .iter()
                .for_each(|range| needed.visit_expr(range));
            let length = match (
                source.param.map(|param| params[param].name()),
                &source.range,
            ) {
                (Some(slice), Some(range)) => {
                    quote!(#glue::range_within(#range, #slice.len()).map(|range| range.len()))
                }
                (Some(slice), None) => quote!(::core::option::Option::Some(#slice.len())),
                (None, range) => {
                    quote!(::core::option::Option::Some(<::core::ops::Range<::core::primitive::usize> as ::core::iter::ExactSizeIterator>::len(&(#range))))
                }
            };
            let local = local(index);
            steps.push(quote!(let #local = #length;));
        }
    }
    let mut slices = params.iter().filter(|param| param.kind != Kind::Value);
    if let Some(used) = slices.find_map(|param| needed.first_use(param.name(), Use::Element)) {
        return Err(Error::new_spanned(used, READS));
    }
    steps.reverse();
    let (names, locals) = (
        body.sources.iter().map(|source| &source.text),
        (0..body.sources.len()).map(local),
    );
    let extent = match &body.extent {
        Some((_, Extent::Number(variant, _))) => quote!(#variant(#number)),
        Some((_, Extent::Slice(variant, param))) => quote!(#variant(#param)),
        None => quote!(None),
    };
    Ok(Lengths {
        block: quote!({ #(#steps)* ([#((#names, #locals)),*], ::host::function::Extent::#extent) }),
        params: needed.uses.into_iter().map(|(name, _)| name).collect(),
    })
}

const MUTABLE: &str = "the length of a source cannot depend on a `mut` variable";
const READS: &str = "the host works out a source's length, and cannot read this slice for it; \
    use `len()`, or pass the length as an argument";
