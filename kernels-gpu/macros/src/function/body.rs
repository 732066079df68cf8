//! Finds the one pipeline in a function's body, and splits the body around its terminal.

use super::params::{Kind, Param};
use super::steps::{self, ADAPTERS, Extent, GROUPINGS, TO_A_VALUE, TO_MEMORY, is_one_of};
use super::variables::{as_name, bindings};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote};
use syn::visit_mut::{self, VisitMut};
use syn::{
    Error, Expr, ExprMethodCall, Result, Stmt, parse_quote, parse_quote_spanned, spanned::Spanned,
};

const NEVER_RUN: &str = "this pipeline is never run; end it with a terminal such as `sum()`, `collect()` or `for_each(…)`";
const AS_A_VALUE: &str = "a pipeline cannot be put in a tuple, an array or a struct, or passed to a function; end it with \
    a terminal here, or give it a `let` of its own";
const SECOND: &str = "a #[gpu] function holds one pipeline; move this one to a function of its own, and call both from the host";
const NESTED: &str = "a pipeline cannot stand in a block, a branch, a loop or a closure; within a closure use `iter()`, and put \
    loops and choices in the host code that calls this function";
const NOT_A_SOURCE: &str = "a source is a slice parameter, a part of one such as `&x[1..]`, a range of `usize`, or a \
    tuple of up to eight of these, written out in place";

pub struct Body {
    /// The statements that every thread runs, and those that only the result's thread does.
    pub before: Vec<Stmt>,
    pub after: Vec<Stmt>,
    /// The call that runs the pipeline. In `after`, [`result`] stands for it.
    pub terminal: ExprMethodCall,
    pub sources: Vec<Source>,
    /// The step that puts the items in groups.
    pub grouping: Option<Ident>,
    /// What sizes the output, and the statement that it is in.
    pub extent: Option<(usize, Extent)>,
    /// Whether closures learn their position, from a range or from `enumerate`.
    pub has_positions: bool,
}

pub struct Source {
    /// The statement that it is in.
    pub statement: usize,
    pub text: String,
    /// The slice, by its place among the parameters.
    pub param: Option<usize>,
    pub range: Option<Expr>,
}

/// The variables that the generated code passes around.
pub fn call() -> Ident {
    Ident::new("__call", Span::mixed_site())
}

pub fn result() -> Ident {
    Ident::new("__result", Span::mixed_site())
}

struct Finder<'a> {
    params: &'a [Param],
    statement: usize,
    /// The variables of the statements so far, and those that hold a pipeline which is yet to run.
    locals: Vec<Ident>,
    pending: Vec<Ident>,
    depth: usize,
    sources: Vec<Source>,
    terminal: Option<(usize, ExprMethodCall)>,
    grouping: Option<Ident>,
    extent: Option<(usize, Extent)>,
    has_positions: bool,
    error: Option<Error>,
}

impl Body {
    pub fn parse(name: &Ident, params: &[Param], mut statements: Vec<Stmt>) -> Result<Self> {
        // Items are visible throughout a block, and both halves may need them.
        statements.sort_by_key(|statement| !matches!(statement, Stmt::Item(_)));
        let (locals, pending, sources) = (Vec::new(), Vec::new(), Vec::new());
        let mut finder = Finder {
            params,
            statement: 0,
            locals,
            pending,
            depth: 0,
            sources,
            terminal: None,
            grouping: None,
            extent: None,
            has_positions: false,
            error: None,
        };
        for (index, statement) in statements.iter_mut().enumerate() {
            finder.statement = index;
            finder.top_level(statement);
        }
        finder.error.map_or(Ok(()), Err)?;
        if let Some(unused) = finder.pending.first() {
            return Err(Error::new_spanned(unused, NEVER_RUN));
        }
        let (index, terminal) = finder.terminal.ok_or_else(|| {
            Error::new_spanned(
                name,
                "a #[gpu] function needs a pipeline, such as `x.gpu_iter().sum()`",
            )
        })?;
        steps::check_terminal(finder.grouping.as_ref(), &terminal.method)?;
        let after = statements.split_off(index);
        Ok(Self {
            before: statements,
            after,
            terminal,
            sources: finder.sources,
            grouping: finder.grouping,
            extent: finder.extent,
            has_positions: finder.has_positions,
        })
    }

    pub fn gives_a_value(&self) -> bool {
        self.grouping.is_none() && is_one_of(&TO_A_VALUE, &self.terminal.method)
    }

    pub fn streams(&self) -> bool {
        steps::streams(self.grouping.as_ref(), &self.terminal.method)
    }

    /// Whether the terminal is all that is left after `before`.
    pub fn ends_with_terminal(&self) -> bool {
        matches!(&self.after[..], [Stmt::Expr(last, _)] if as_name(last) == Some(&result()))
    }
}

fn bare(expression: &Expr) -> &Expr {
    match expression {
        Expr::Paren(paren) => bare(&paren.expr),
        Expr::Group(group) => bare(&group.expr),
        other => other,
    }
}

impl Finder<'_> {
    fn refuse(&mut self, place: impl ToTokens, message: impl std::fmt::Display) {
        self.error.get_or_insert(Error::new_spanned(place, message));
    }

    fn top_level(&mut self, statement: &mut Stmt) {
        let Stmt::Local(local) = statement else {
            if let Stmt::Expr(alone, _) = statement
                && self.is_pipeline(alone)
            {
                self.pipeline(&mut alone.clone());
                return self.refuse(&alone, NEVER_RUN);
            }
            return self.visit_stmt_mut(statement);
        };
        let names = bindings(&local.pat);
        match (&mut local.init, &names[..]) {
            (Some(init), [name]) if self.is_pipeline(&init.expr) => {
                self.pipeline(&mut init.expr);
                self.pending.push(name.clone());
            }
            (Some(init), []) if self.is_pipeline(&init.expr) => self.refuse(&init.expr, NEVER_RUN),
            _ => self.visit_local_mut(local),
        }
        self.locals.extend(names);
    }

    /// Whether `expression` is a source and its adapters, with no terminal.
    fn is_pipeline(&self, expression: &Expr) -> bool {
        match bare(expression) {
            Expr::MethodCall(call) => {
                let is_terminal =
                    is_one_of(&TO_A_VALUE, &call.method) || is_one_of(&TO_MEMORY, &call.method);
                call.method == "gpu_iter" || !is_terminal && self.is_pipeline(&call.receiver)
            }
            other => {
                self.depth == 0 && as_name(other).is_some_and(|name| self.pending.contains(name))
            }
        }
    }

    /// Rewrites the sources of an expression that [is a pipeline](Self::is_pipeline).
    fn pipeline(&mut self, expression: &mut Expr) {
        if self.terminal.is_some() {
            self.refuse(&expression, SECOND);
        }
        match expression {
            Expr::Paren(syn::ExprParen { expr, .. }) | Expr::Group(syn::ExprGroup { expr, .. }) => {
                self.pipeline(expr)
            }
            Expr::MethodCall(call) if call.method == "gpu_iter" => {
                *expression = self.source(&call.receiver)
            }
            Expr::MethodCall(call) => {
                if !is_one_of(&ADAPTERS, &call.method) && !is_one_of(&GROUPINGS, &call.method) {
                    self.refuse(&call.method, steps::unknown(&call.method));
                }
                self.pipeline(&mut call.receiver);
                self.has_positions |= call.method == "enumerate";
                if let Some(grouping) = &self.grouping {
                    self.refuse(&call.method, steps::after_grouping(grouping));
                }
                if is_one_of(&GROUPINGS, &call.method) {
                    self.grouping = Some(call.method.clone());
                    self.find_extent(call);
                }
                for argument in &mut call.args {
                    match call.method == "zip" {
                        true if self.is_pipeline(argument) => self.pipeline(argument),
                        true => *argument = self.source(argument),
                        false => self.visit_expr_mut(argument),
                    }
                }
            }
            variable => self.pending.retain(|name| as_name(variable) != Some(name)),
        }
    }

    /// Notes the first argument of a step if the host needs it. A slice there becomes its view.
    fn find_extent(&mut self, call: &mut ExprMethodCall) {
        let Some(argument) = call.args.first_mut() else {
            return;
        };
        let name = as_name(bare(argument)).filter(|name| !self.locals.contains(name));
        let param = (self.params.iter()).position(|param| Some(param.name()) == name);
        let param = param.map(|index| (index, self.params[index].kind));
        match Extent::of(&call.method, argument, param) {
            Ok(Some(extent)) => {
                if let Extent::Slice(_, index) = extent {
                    let view = self.params[index].local("view");
                    *argument = parse_quote_spanned!(argument.span()=> #view);
                }
                self.extent = Some((self.statement, extent));
            }
            Ok(None) => {}
            Err(error) => drop(self.error.get_or_insert(error)),
        }
    }

    /// The expression that makes a source of what the user wrote for one.
    fn source(&mut self, written: &Expr) -> Expr {
        let (call, span) = (call(), written.span());
        let (slice, range) = match bare(written) {
            Expr::Tuple(tuple) if (1..=8).contains(&tuple.elems.len()) => {
                let parts: Vec<_> = tuple.elems.iter().map(|part| self.source(part)).collect();
                return parse_quote_spanned!(span=> #call.zip((#(#parts.pipeline,)*)));
            }
            Expr::Range(
                range @ syn::ExprRange {
                    start: Some(start),
                    end: Some(end),
                    limits,
                    ..
                },
            ) => {
                let range: Expr = match limits {
                    syn::RangeLimits::HalfOpen(_) => Expr::Range(range.clone()),
                    syn::RangeLimits::Closed(_) => parse_quote_spanned!(span=> #start..(#end) + 1),
                };
                self.has_positions = true;
                self.add_source(written, None, Some(range.clone()));
                return parse_quote_spanned!(span=> #call.count(#range));
            }
            Expr::Reference(reference) => return self.source(&reference.expr),
            Expr::Index(part) if matches!(bare(&part.index), Expr::Range(_)) => {
                (&*part.expr, Some((*part.index).clone()))
            }
            whole => (whole, None),
        };
        let name = as_name(bare(slice)).filter(|name| !self.locals.contains(name));
        let is_named = |param: &Param| Some(param.name()) == name && param.kind != Kind::Value;
        let Some(index) = self.params.iter().position(is_named) else {
            self.refuse(written, NOT_A_SOURCE);
            return written.clone();
        };
        let param = &self.params[index];
        if param.kind == Kind::SliceMut
            && self
                .sources
                .iter()
                .any(|source| source.param == Some(index))
        {
            self.refuse(written, "a mutable slice can be a source only once");
        }
        let (view, part) = (param.local("view"), param.local("part"));
        let elements: TokenStream = range
            .as_ref()
            .map_or(quote!(#part), |range| quote!(#call.part_of(#view, #range)));
        self.add_source(written, Some(index), range);
        match param.kind {
            Kind::SliceMut => parse_quote_spanned!(span=> #call.update(#elements)),
            _ => parse_quote_spanned!(span=> #call.read(#elements)),
        }
    }

    fn add_source(&mut self, written: &Expr, param: Option<usize>, range: Option<Expr>) {
        let text = bare(written).to_token_stream().to_string().replace(' ', "");
        self.sources.push(Source {
            statement: self.statement,
            text,
            param,
            range,
        });
    }

    fn nested(&mut self, visit: impl FnOnce(&mut Self)) {
        self.depth += 1;
        visit(self);
        self.depth -= 1;
    }
}

impl VisitMut for Finder<'_> {
    fn visit_expr_mut(&mut self, expression: &mut Expr) {
        if self.is_pipeline(expression) {
            self.pipeline(&mut expression.clone());
            return self.refuse(
                &expression,
                if self.depth > 0 { NESTED } else { AS_A_VALUE },
            );
        }
        match expression {
            Expr::MethodCall(call) if self.is_pipeline(&call.receiver) => {
                if self.depth > 0 {
                    self.refuse(&call.receiver, NESTED);
                }
                self.pipeline(&mut call.receiver);
                self.find_extent(call);
                call.args
                    .iter_mut()
                    .for_each(|argument| self.visit_expr_mut(argument));
                if self
                    .terminal
                    .replace((self.statement, call.clone()))
                    .is_some()
                {
                    self.refuse(&call.method, SECOND);
                }
                let result = result();
                *expression = parse_quote!(#result);
            }
            Expr::Binary(syn::ExprBinary {
                left,
                op: syn::BinOp::And(_) | syn::BinOp::Or(_),
                right,
                ..
            }) => {
                self.visit_expr_mut(left);
                self.nested(|this| this.visit_expr_mut(right));
            }
            Expr::If(syn::ExprIf {
                cond,
                then_branch,
                else_branch: Some((_, otherwise)),
                ..
            }) => {
                self.visit_expr_mut(cond);
                self.visit_block_mut(then_branch);
                self.nested(|this| this.visit_expr_mut(otherwise));
            }
            Expr::Closure(_) | Expr::While(_) => {
                self.nested(|this| visit_mut::visit_expr_mut(this, expression))
            }
            _ => visit_mut::visit_expr_mut(self, expression),
        }
    }

    fn visit_block_mut(&mut self, block: &mut syn::Block) {
        self.nested(|this| visit_mut::visit_block_mut(this, block));
    }

    fn visit_arm_mut(&mut self, arm: &mut syn::Arm) {
        self.nested(|this| visit_mut::visit_arm_mut(this, arm));
    }

    fn visit_item_mut(&mut self, _: &mut syn::Item) {}
}

/// Finds a way out of a function.
#[derive(Default)]
pub struct EarlyExit(pub Option<Span>);

impl syn::visit::Visit<'_> for EarlyExit {
    fn visit_expr(&mut self, expression: &Expr) {
        match expression {
            Expr::Return(_) | Expr::Try(_) => self.0 = self.0.or(Some(expression.span())),
            Expr::Closure(_) => {}
            _ => syn::visit::visit_expr(self, expression),
        }
    }

    fn visit_item(&mut self, _: &syn::Item) {}
}
