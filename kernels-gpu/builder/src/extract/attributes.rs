//! Removes the attributes that would bring host-only crates, such as serde, into the GPU's build.

use super::cfg;
use syn::visit_mut::{self, VisitMut};
use syn::{Attribute, ImplItem, Path, Token, TraitItem, parse_quote, punctuated::Punctuated};

const KEPT: &str = "cold default gpu inline kernel macro_export non_exhaustive repr track_caller";
const KEPT_ON_METHODS: &str = "cold inline track_caller";
const DERIVES: &str = "AnyBitPattern Clone Copy Debug Default DeviceValue Eq Hash NoUninit Ord \
    PartialEq PartialOrd Pod Zeroable";

/// Whether the last part of `path` is among the `names`, which spaces divide.
pub fn ends_in(path: &Path, names: &str) -> bool {
    let last = path.segments.last();
    last.is_some_and(|last| names.split(' ').any(|name| last.ident == name))
}

/// Whether the attributes make a function one for the GPU.
pub fn marks_gpu_code(attributes: &[Attribute]) -> bool {
    attributes
        .iter()
        .any(|attribute| ends_in(attribute.path(), "gpu kernel"))
}

/// Leaves a member the `kept` attributes, and a `cfg` that gives the host's answer in the GPU's
/// build. Returns whether any build has the member.
fn clean_member(attributes: &mut Vec<Attribute>, kept: &str) -> bool {
    let enabled = cfg::enabled([true; 2], attributes);
    attributes.retain(|attribute| ends_in(attribute.path(), kept));
    attributes.extend(match enabled {
        [true, true] => None,
        [true, false] => Some(parse_quote!(#[cfg(not(test))])),
        [false, true] => Some(parse_quote!(#[cfg(test)])),
        [false, false] => Some(parse_quote!(#[cfg(any())])),
    });
    enabled != [false; 2]
}

/// Cleans an item, its fields and its members. Signatures and bodies stay as they are.
pub struct Cleaner;

impl VisitMut for Cleaner {
    fn visit_attributes_mut(&mut self, attributes: &mut Vec<Attribute>) {
        attributes.retain_mut(|attribute| {
            if !attribute.path().is_ident("derive") {
                return ends_in(attribute.path(), KEPT);
            }
            let derives =
                attribute.parse_args_with(Punctuated::<Path, Token![,]>::parse_terminated);
            let derives = derives
                .unwrap_or_default()
                .into_iter()
                .filter(|path| ends_in(path, DERIVES));
            *attribute = parse_quote!(#[derive(#(#derives),*)]);
            true
        });
    }

    fn visit_field_mut(&mut self, field: &mut syn::Field) {
        clean_member(&mut field.attrs, "");
    }

    fn visit_variant_mut(&mut self, variant: &mut syn::Variant) {
        clean_member(&mut variant.attrs, "default");
        visit_mut::visit_fields_mut(self, &mut variant.fields);
    }

    fn visit_impl_item_mut(&mut self, member: &mut ImplItem) {
        if let ImplItem::Const(syn::ImplItemConst { attrs, .. })
        | ImplItem::Fn(syn::ImplItemFn { attrs, .. })
        | ImplItem::Macro(syn::ImplItemMacro { attrs, .. })
        | ImplItem::Type(syn::ImplItemType { attrs, .. }) = member
            && !clean_member(attrs, KEPT_ON_METHODS)
        {
            *member = ImplItem::Verbatim(Default::default());
        }
    }

    fn visit_trait_item_mut(&mut self, member: &mut TraitItem) {
        if let TraitItem::Const(syn::TraitItemConst { attrs, .. })
        | TraitItem::Fn(syn::TraitItemFn { attrs, .. })
        | TraitItem::Macro(syn::TraitItemMacro { attrs, .. })
        | TraitItem::Type(syn::TraitItemType { attrs, .. }) = member
            && !clean_member(attrs, KEPT_ON_METHODS)
        {
            *member = TraitItem::Verbatim(Default::default());
        }
    }

    fn visit_signature_mut(&mut self, _: &mut syn::Signature) {}

    fn visit_block_mut(&mut self, _: &mut syn::Block) {}
}
