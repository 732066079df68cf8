//! Removes the attributes that would bring host-only crates, such as serde, into the GPU's build.

use syn::visit_mut::{self, VisitMut};
use syn::{Attribute, Path, Token, parse_quote, punctuated::Punctuated};

const KEPT: &str = "cold default gpu inline kernel macro_export non_exhaustive repr track_caller";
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
        field
            .attrs
            .retain(|attribute| attribute.path().is_ident("cfg"));
    }

    fn visit_variant_mut(&mut self, variant: &mut syn::Variant) {
        variant
            .attrs
            .retain(|attribute| ends_in(attribute.path(), "cfg default"));
        visit_mut::visit_fields_mut(self, &mut variant.fields);
    }

    fn visit_impl_item_fn_mut(&mut self, member: &mut syn::ImplItemFn) {
        member
            .attrs
            .retain(|attribute| ends_in(attribute.path(), "cfg cold inline track_caller"));
    }

    fn visit_signature_mut(&mut self, _: &mut syn::Signature) {}

    fn visit_block_mut(&mut self, _: &mut syn::Block) {}
}
