//! Refuses the statics that can change, since the GPU's copy would part from the host's.

use super::attributes::marks_gpu_code;
use quote::ToTokens;
use syn::visit_mut::{self, VisitMut};
use syn::{StaticMutability, parse_quote, parse_quote_spanned};

/// The trait that such a static lacks, and what to say in place of the compiler.
pub const BOUND: &str = "Freeze";
pub const REFUSAL: &str = "this static can change, and a GPU would have a separate copy of it; pass \
    the value as an argument";

/// Puts a check of its type in each static.
#[derive(Default)]
pub struct Statics {
    /// The macros find a marked function by its tokens, so those change only if the check will fail.
    is_in_marked: bool,
}

impl VisitMut for Statics {
    fn visit_item_fn_mut(&mut self, function: &mut syn::ItemFn) {
        let is_in_marked = self.is_in_marked || marks_gpu_code(&function.attrs);
        visit_mut::visit_item_fn_mut(&mut Self { is_in_marked }, function);
    }

    fn visit_item_static_mut(&mut self, item: &mut syn::ItemStatic) {
        let (value, text) = (&item.expr, item.ty.to_token_stream().to_string());
        let is_atomic = ["AtomicBool", "AtomicI", "AtomicPtr", "AtomicU"]
            .iter()
            .any(|name| text.contains(name));
        let ty = match &item.mutability {
            StaticMutability::Mut(word) => {
                parse_quote_spanned!(word.span=> ::core::cell::UnsafeCell<()>)
            }
            _ if self.is_in_marked && !is_atomic => return,
            _ => item.ty.clone(),
        };
        item.expr = parse_quote!({
            const fn __is_fixed<T: ::core::marker::Freeze>() {}
            __is_fixed::<#ty>();
            #value
        });
    }
}
