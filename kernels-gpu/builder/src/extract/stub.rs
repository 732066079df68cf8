//! What stays of a withdrawn guess. Without it, a call could go to a namesake, such as `Ord::max`.

use quote::format_ident;
use syn::visit_mut::VisitMut;
use syn::{Block, ImplItem, Signature, parse_quote};

/// Starts the name of the undefined function that a stub calls, so that reaching one fails to link.
pub const PREFIX: &str = "__withdrawn_";

/// The `item` after so many `failures`: it loses its bodies, then the types of an inherent member,
/// and then all.
pub fn of(item: &syn::Item, failures: usize) -> Option<syn::Item> {
    let mut item = item.clone();
    match (&mut item, failures) {
        (syn::Item::Impl(block), 1 | 2) if block.trait_.is_none() => match &mut block.items[0] {
            ImplItem::Const(member) => {
                (member.ty, member.expr) = (parse_quote!(()), parse_quote!(()))
            }
            ImplItem::Fn(member) if failures == 2 => {
                let (name, receiver) = (&member.sig.ident, member.sig.receiver());
                member.sig = parse_quote!(fn #name(#receiver));
            }
            _ => {}
        },
        (syn::Item::Impl(_) | syn::Item::Trait(_), 1) => {}
        _ => return None,
    }
    Bodies.visit_item_mut(&mut item);
    Some(item)
}

fn body(signature: &Signature) -> Block {
    let name = format_ident!(
        "{}{}",
        PREFIX,
        signature.ident,
        span = proc_macro2::Span::call_site()
    );
    parse_quote!({
        unsafe extern {
            fn #name() -> !;
        }
        unsafe { #name() }
    })
}

struct Bodies;

impl VisitMut for Bodies {
    fn visit_impl_item_fn_mut(&mut self, member: &mut syn::ImplItemFn) {
        member.block = body(&member.sig);
    }

    fn visit_trait_item_fn_mut(&mut self, member: &mut syn::TraitItemFn) {
        member.default = member.default.as_ref().map(|_| body(&member.sig));
    }
}
