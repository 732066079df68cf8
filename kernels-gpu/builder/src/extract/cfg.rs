//! Evaluates `#[cfg]` on items as the host's build does, so that the GPU runs what the emulator runs.

use std::env;
use syn::{Attribute, Expr, Lit, Meta, Token, punctuated::Punctuated};

/// Whether something is there in a plain build, and in a test build.
pub type Enabled = [bool; 2];

/// Those builds of `outer` in which all the `cfg`s among the attributes hold.
pub fn enabled(outer: Enabled, attributes: &[Attribute]) -> Enabled {
    let conditions = attributes
        .iter()
        .filter(|attribute| attribute.path().is_ident("cfg"));
    let conditions: Vec<Meta> = conditions
        .filter_map(|attribute| attribute.parse_args().ok())
        .collect();
    [false, true].map(|is_test| {
        outer[usize::from(is_test)] && conditions.iter().all(|each| holds(each, is_test))
    })
}

fn holds(condition: &Meta, is_test: bool) -> bool {
    let name = condition
        .path()
        .get_ident()
        .map(ToString::to_string)
        .unwrap_or_default();
    let values = env::var(format!("CARGO_CFG_{}", name.to_uppercase()));
    match condition {
        Meta::Path(_) if name == "test" => is_test,
        Meta::Path(_) => values.is_ok(),
        Meta::NameValue(pair) => match &pair.value {
            // Code that tells the GPU from the host gets the GPU's side.
            Expr::Lit(syn::ExprLit {
                lit: Lit::Str(wanted),
                ..
            }) if name == "target_arch" => wanted.value() == "nvptx64",
            Expr::Lit(syn::ExprLit {
                lit: Lit::Str(wanted),
                ..
            }) => values.is_ok_and(|values| values.split(',').any(|value| value == wanted.value())),
            _ => false,
        },
        Meta::List(list) => {
            let parts = list
                .parse_args_with(Punctuated::<Meta, Token![,]>::parse_terminated)
                .unwrap_or_default();
            let mut parts = parts.iter().map(|part| holds(part, is_test));
            match name.as_str() {
                "all" => parts.all(|holds| holds),
                "any" => parts.any(|holds| holds),
                _ => parts.next() == Some(false),
            }
        }
    }
}
