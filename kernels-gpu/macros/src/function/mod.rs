//! `#[gpu]`: a function whose iterator chain runs as one kernel.
//!
//! The function becomes a `device` body, a kernel around that for each choice of its generic
//! arguments, and `host` functions that launch the kernel.

mod body;
mod device;
mod host;
mod lengths;
mod math;
mod params;
mod steps;
mod variables;

use crate::options::{Instance, Options, generic_names};
use body::{Body, EarlyExit};
use params::{Kind, Param};
use proc_macro2::{Ident, TokenStream};
use quote::quote;
use syn::{Error, ItemFn, Result, ReturnType, Type, visit::Visit, visit_mut::VisitMut};
use variables::{FreeVariables, Use};

struct Function {
    /// The path of `kernels_gpu`.
    root: TokenStream,
    item: ItemFn,
    source: TokenStream,
    generics: Vec<Ident>,
    instances: Vec<Instance>,
    params: Vec<Param>,
    body: Body,
    output: Output,
    /// For each parameter, whether the body can reach any element of it.
    is_indexed: Vec<bool>,
    /// Whether its closures seem to walk through a slice by their position.
    walks: bool,
}

enum Output {
    Nothing,
    Value(Box<Type>),
    /// The types of their elements.
    Buffers(Vec<Type>),
}

pub fn expand(root: TokenStream, options: TokenStream, item: TokenStream) -> Result<TokenStream> {
    let item: ItemFn = syn::parse2(item)?;
    let (signature, mut block) = (&item.sig, item.block.clone());
    let source = quote!(#options #signature #block);
    let options: Options = syn::parse2(options)?;
    if let Some(block) = &options.block {
        return Err(Error::new_spanned(
            block,
            "a #[gpu] function chooses its own blocks",
        ));
    }
    if let Some(target) = &options.target {
        return Err(Error::new_spanned(
            target,
            "a #[gpu] function runs on every GPU",
        ));
    }
    let params = params::params(signature)?;
    math::SameBits(&root).visit_block_mut(&mut block);
    let body = Body::parse(&signature.ident, &params, block.stmts)?;
    check_no_exit(&body)?;
    check_sources(&body, &params)?;
    let free = free_variables(&body);
    let function = Function {
        generics: generic_names(&signature.generics)?,
        instances: options.instances(&signature.generics)?,
        output: output(&signature.output, &body)?,
        is_indexed: indexed(&params, &free)?,
        walks: walks(&params, &body, &free),
        root,
        item,
        source,
        params,
        body,
    };
    let (visibility, name) = (&function.item.vis, &function.item.sig.ident);
    let doc = format!("The forms of [`{name}()`] that leave its result on the device.");
    let (device, host) = (function.device()?, function.host()?);
    Ok(quote! {
        #[doc = #doc]
        #[allow(non_camel_case_types, dead_code)]
        #visibility enum #name {}
        #device
        #host
    })
}

fn check_no_exit(body: &Body) -> Result<()> {
    let mut exit = EarlyExit::default();
    body.before
        .iter()
        .for_each(|statement| exit.visit_stmt(statement));
    exit.visit_expr_method_call(&body.terminal);
    let message = "a #[gpu] function cannot return before its pipeline has run; make this check in its caller";
    exit.0.map_or(Ok(()), |span| Err(Error::new(span, message)))
}

/// The other algorithms may make an item twice, or launch again before they are done.
fn check_sources(body: &Body, params: &[Param]) -> Result<()> {
    let mut slices = body.sources.iter().filter_map(|source| source.param);
    match slices.find(|&index| !body.streams() && params[index].kind == Kind::SliceMut) {
        Some(index) => {
            let step = body.grouping.as_ref().unwrap_or(&body.terminal.method);
            let message = format!(
                "a pipeline with `{step}` only reads its sources; take `{}` as a `&[T]`",
                params[index].name()
            );
            Err(Error::new_spanned(step, message))
        }
        None => Ok(()),
    }
}

fn output(declared: &ReturnType, body: &Body) -> Result<Output> {
    let (method, declared) = (
        &body.terminal.method,
        match declared {
            ReturnType::Default => None,
            ReturnType::Type(_, ty) => Some(ty),
        },
    );
    let refuse = |what: &str| {
        Err(Error::new_spanned(
            method,
            format!("a function that ends in `{method}` returns {what}"),
        ))
    };
    let buffers = declared.and_then(|ty| params::buffer_elements(ty));
    if body.gives_a_value() {
        let value = declared.filter(|_| buffers.is_none());
        return value.map_or_else(
            || refuse("a value; to write memory, use `for_each` or `collect`"),
            |ty| Ok(Output::Value(ty.clone())),
        );
    }
    if !body.ends_with_terminal() {
        return Err(Error::new_spanned(
            method,
            format!("`{method}` must be the last step of the function"),
        ));
    }
    let is_paired = steps::is_one_of(&["unzip", "partition"], method)
        || body.grouping.as_ref().is_some_and(|step| step == "runs");
    match (method.to_string().as_str(), buffers) {
        ("for_each" | "scatter", _) if declared.is_none() => Ok(Output::Nothing),
        ("for_each" | "scatter", _) => refuse("nothing"),
        (_, Some(types)) if types.len() == 1 + usize::from(is_paired) => Ok(Output::Buffers(types)),
        _ if is_paired => refuse("`(Buffer<A>, Buffer<B>)`"),
        _ => refuse("a `Buffer<T>`"),
    }
}

fn free_variables(body: &Body) -> FreeVariables {
    FreeVariables::of(|free| {
        body.before
            .iter()
            .for_each(|statement| free.visit_stmt(statement));
        free.visit_expr_method_call(&body.terminal);
        body.after
            .iter()
            .for_each(|statement| free.visit_stmt(statement));
    })
}

/// A slice that is cut, iterated or passed on is likely read in a loop. This affects only the speed,
/// and the order of a sum.
fn walks(params: &[Param], body: &Body, free: &FreeVariables) -> bool {
    let is_walked = |param: &Param| {
        param.kind == Kind::Slice && free.first_use(param.name(), Use::Whole).is_some()
    };
    body.has_positions
        && body.grouping.is_none()
        && steps::is_one_of(&steps::INDEPENDENT, &body.terminal.method)
        && params.iter().any(is_walked)
}

fn indexed(params: &[Param], free: &FreeVariables) -> Result<Vec<bool>> {
    let message = "a mutable slice can only be a source, since threads would race on its elements; \
                   read them from a second, shared slice";
    let is_indexed = |param: &Param| match (param.kind, free.first_use(param.name(), Use::Element))
    {
        (Kind::SliceMut, Some(used)) => Err(Error::new_spanned(used, message)),
        (kind, used) => Ok(kind == Kind::Slice && used.is_some()),
    };
    params.iter().map(is_indexed).collect()
}

impl Function {
    /// How a parameter is a source: whole, in part, or neither.
    fn source_uses(&self, param: usize) -> (bool, bool) {
        let mut sources = self
            .body
            .sources
            .iter()
            .filter(|source| source.param == Some(param));
        (
            sources.clone().any(|source| source.range.is_none()),
            sources.any(|source| source.range.is_some()),
        )
    }

    /// Whether a launch needs only its own part of the parameter's elements.
    fn is_streamed(&self, param: usize) -> bool {
        self.body.streams() && self.source_uses(param) == (true, false) && !self.is_indexed[param]
    }

    fn buffers(&self) -> &[Type] {
        match &self.output {
            Output::Buffers(types) => types,
            _ => &[],
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_walk_by_position_goes_one_by_one() {
        let (numbered, plain) = (quote!(x.gpu_iter().enumerate()), quote!(x.gpu_iter()));
        for (source, item, is_walk) in [
            (&numbered, quote!(row(y, i)), true),
            (&numbered, quote!(y[i..].iter().sum()), true),
            (&quote!((0..x.len()).gpu_iter()), quote!(row(y, i)), true),
            (&numbered, quote!(y[i] + y.get(i).unwrap()), false),
            (&plain, quote!(row(y, i)), false),
        ] {
            let function: ItemFn = syn::parse_quote! {
                fn f(x: &[u32], y: &[u32]) -> u32 { #source.map(|i| #item).sum() }
            };
            let params = params::params(&function.sig).unwrap();
            let body = Body::parse(&function.sig.ident, &params, function.block.stmts).unwrap();
            assert_eq!(
                walks(&params, &body, &free_variables(&body)),
                is_walk,
                "{item}"
            );
        }
    }
}
