//! Points the float methods whose last bit differs between libraries at our own.

use proc_macro2::TokenStream;
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, parse_quote_spanned};

const INEXACT: &str = "acos acosh asin asinh atan atan2 atanh cbrt cos cosh erf erfc exp exp2 exp_m1 \
    hypot ln ln_1p log log10 log2 powf powi sin sin_cos sinh tan tanh";

/// Holds the path of `kernels_gpu`.
pub struct SameBits<'a>(pub &'a TokenStream);

fn is_inexact(name: &syn::Ident) -> bool {
    INEXACT.split(' ').any(|inexact| name == inexact)
}

impl VisitMut for SameBits<'_> {
    fn visit_expr_mut(&mut self, expression: &mut Expr) {
        visit_mut::visit_expr_mut(self, expression);
        let root = self.0;
        match expression {
            Expr::MethodCall(call) if is_inexact(&call.method) => {
                let receiver = &call.receiver;
                *call.receiver =
                    parse_quote_spanned!(call.method.span()=> #root::__function::Math(&#receiver));
            }
            Expr::Path(syn::ExprPath {
                qself: None, path, ..
            }) => {
                if let [ty, method] =
                    Vec::from_iter(path.segments.iter().map(|part| &part.ident))[..]
                    && (ty == "f32" || ty == "f64")
                    && is_inexact(method)
                {
                    *expression =
                        parse_quote_spanned!(method.span()=> <#ty as #root::Float>::#method);
                }
            }
            _ => {}
        }
    }
}
