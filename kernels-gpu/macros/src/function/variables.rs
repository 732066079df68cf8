//! Which variables from outside some code uses.

use super::steps::is_one_of;
use proc_macro2::{Ident, TokenStream, TokenTree};
use syn::visit::{self, Visit};
use syn::{Expr, Pat, Stmt};

/// The uses of names that the visited code does not bind itself.
#[derive(Default)]
pub struct FreeVariables {
    bound: Vec<Ident>,
    pub uses: Vec<(Ident, Use)>,
}

/// How much of a slice a use of its name can reach.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Use {
    Length,
    Element,
    Whole,
}

impl FreeVariables {
    pub fn of(visit: impl FnOnce(&mut Self)) -> Self {
        let mut variables = Self::default();
        visit(&mut variables);
        variables
    }

    /// The first use of `name` that reaches at `least` so much.
    pub fn first_use(&self, name: &Ident, least: Use) -> Option<&Ident> {
        let mut wide = self.uses.iter().filter(|(_, reach)| *reach >= least);
        wide.find(|(used, _)| used == name).map(|(used, _)| used)
    }

    fn note(&mut self, name: &Ident, reach: Use) {
        if !self.bound.contains(name) {
            self.uses.push((name.clone(), reach));
        }
    }

    /// Notes a use of `slice` that reaches one element, unless it is at a range.
    fn access<'a>(&mut self, slice: &Expr, place: impl IntoIterator<Item = &'a Expr> + Copy) {
        let is_range = |part: &Expr| matches!(part, Expr::Range(_));
        match as_name(slice).filter(|_| !place.into_iter().any(is_range)) {
            Some(name) => self.note(name, Use::Element),
            None => self.visit_expr(slice),
        }
        place.into_iter().for_each(|part| self.visit_expr(part));
    }

    fn scoped(&mut self, visit: impl FnOnce(&mut Self)) {
        let outer = self.bound.len();
        visit(self);
        self.bound.truncate(outer);
    }

    /// A macro's arguments have no syntax, so every name in them counts.
    fn scan(&mut self, tokens: TokenStream) {
        let tokens: Vec<_> = tokens.into_iter().collect();
        for (index, token) in tokens.iter().enumerate() {
            match (token, &tokens[index + 1..]) {
                (TokenTree::Group(group), _) => self.scan(group.stream()),
                (TokenTree::Ident(name), [TokenTree::Punct(_), TokenTree::Ident(method), ..])
                    if asks_length(method) =>
                {
                    self.note(name, Use::Length);
                }
                // An assertion is no walk through a slice.
                (TokenTree::Ident(name), _) => self.note(name, Use::Element),
                _ => {}
            }
        }
    }
}

fn asks_length(method: &Ident) -> bool {
    method == "len" || method == "is_empty"
}

/// The name that is all of `expression`.
pub fn as_name(expression: &Expr) -> Option<&Ident> {
    match expression {
        Expr::Path(path) => path.path.get_ident(),
        Expr::Group(group) => as_name(&group.expr),
        _ => None,
    }
}

/// The variables that `pattern` binds.
pub fn bindings(pattern: &Pat) -> Vec<Ident> {
    FreeVariables::of(|variables| variables.visit_pat(pattern)).bound
}

impl Visit<'_> for FreeVariables {
    fn visit_expr(&mut self, expression: &Expr) {
        match expression {
            Expr::MethodCall(call)
                if asks_length(&call.method) && as_name(&call.receiver).is_some() =>
            {
                as_name(&call.receiver)
                    .into_iter()
                    .for_each(|name| self.note(name, Use::Length));
            }
            Expr::MethodCall(call) if is_one_of(&["get", "first", "last"], &call.method) => {
                self.access(&call.receiver, &call.args)
            }
            Expr::Index(access) => self.access(&access.expr, [&*access.index]),
            Expr::Path(_) => as_name(expression)
                .into_iter()
                .for_each(|name| self.note(name, Use::Whole)),
            Expr::Let(test) => {
                self.visit_expr(&test.expr);
                self.visit_pat(&test.pat);
            }
            Expr::ForLoop(each) => self.scoped(|this| {
                this.visit_expr(&each.expr);
                this.visit_pat(&each.pat);
                this.visit_block(&each.body);
            }),
            Expr::If(choice) => {
                self.scoped(|this| {
                    this.visit_expr(&choice.cond);
                    this.visit_block(&choice.then_branch);
                });
                choice
                    .else_branch
                    .iter()
                    .for_each(|(_, other)| self.visit_expr(other));
            }
            Expr::Closure(_) | Expr::While(_) => {
                self.scoped(|this| visit::visit_expr(this, expression))
            }
            _ => visit::visit_expr(self, expression),
        }
    }

    fn visit_stmt(&mut self, statement: &Stmt) {
        match statement {
            Stmt::Local(local) => {
                local
                    .init
                    .iter()
                    .for_each(|init| self.visit_local_init(init));
                self.visit_pat(&local.pat);
            }
            Stmt::Item(_) => {}
            _ => visit::visit_stmt(self, statement),
        }
    }

    fn visit_block(&mut self, block: &syn::Block) {
        self.scoped(|this| visit::visit_block(this, block));
    }

    fn visit_arm(&mut self, arm: &syn::Arm) {
        self.scoped(|this| visit::visit_arm(this, arm));
    }

    fn visit_pat_ident(&mut self, pattern: &syn::PatIdent) {
        self.bound.push(pattern.ident.clone());
        visit::visit_pat_ident(self, pattern);
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        self.scan(call.tokens.clone());
    }
}
