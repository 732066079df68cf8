//! The names that an item uses. They are read from its tokens, so macros are no obstacle.

use super::attributes::{Cleaner, marks_gpu_code};
use super::statics::Statics;
use proc_macro2::{Delimiter, Spacing, TokenStream, TokenTree};
use quote::ToTokens;
use std::collections::BTreeSet;
use syn::{UseTree, ext::IdentExt, visit::Visit, visit_mut::VisitMut};

/// The parts of a path, with no generic arguments.
pub type Path = Vec<String>;

pub fn path_of(path: &syn::Path) -> Path {
    path.segments
        .iter()
        .map(|part| part.ident.unraw().to_string())
        .collect()
}

#[derive(Default)]
pub struct Mentions {
    /// The item as the GPU's build gets it.
    pub tokens: TokenStream,
    pub paths: BTreeSet<Path>,
    /// The names after a `.`, or after the `::` that follows a type in brackets.
    pub members: BTreeSet<String>,
    pub macros: BTreeSet<String>,
    /// The names in patterns that always match. Even with a capital, they are not constants.
    pub variables: BTreeSet<String>,
    /// The names of its own variables and generic parameters.
    bound: BTreeSet<String>,
}

impl Mentions {
    pub fn of(item: &syn::Item) -> Self {
        let (mut mentions, mut item) = (Self::default(), item.clone());
        Cleaner.visit_item_mut(&mut item);
        Statics::default().visit_item_mut(&mut item);
        mentions.visit_item(&item);
        mentions.tokens = item.to_token_stream();
        mentions.scan(mentions.tokens.clone());
        // A `#[gpu]` function's buffers exist only on the host.
        if matches!(&item, syn::Item::Fn(function) if marks_gpu_code(&function.attrs)) {
            mentions
                .paths
                .retain(|path| path.last().is_none_or(|last| last != "Buffer"));
        }
        mentions
    }

    fn visit_refutable(&mut self, pattern: &syn::Pat) {
        let variables = std::mem::take(&mut self.variables);
        self.visit_pat(pattern);
        self.variables = variables;
    }

    fn scan(&mut self, tokens: TokenStream) {
        let tokens: Vec<_> = tokens.into_iter().collect();
        let mark = |index: usize| match tokens.get(index) {
            Some(TokenTree::Punct(mark)) => {
                Some((mark.as_char(), mark.spacing() == Spacing::Joint))
            }
            _ => None,
        };
        let is = |index: usize, wanted: char| mark(index).is_some_and(|(found, _)| found == wanted);
        let is_separator = |index: usize| mark(index) == Some((':', true)) && is(index + 1, ':');
        let name = |index: usize| match tokens.get(index) {
            Some(TokenTree::Ident(name)) => Some(name.unraw().to_string()),
            _ => None,
        };
        let mut index = 0;
        while let Some(token) = tokens.get(index) {
            let (start, before) = (index, |distance: usize| index.wrapping_sub(distance));
            let is_member = is(before(1), '.') && !is(before(2), '.')
                || is_separator(before(2)) && is(before(3), '>');
            let is_declared =
                name(before(1)).is_some_and(|word| word == "fn") || is(before(1), '\'');
            index += 1;
            if let TokenTree::Group(group) = token {
                self.scan(group.stream());
            }
            let Some(mut path) = name(start).map(|first| vec![first]) else {
                continue;
            };
            while let Some(next) = name(index + 2).filter(|_| is_separator(index)) {
                path.push(next);
                index += 3;
            }
            let is_label = is(index, ':') && !is_separator(index);
            let is_called = matches!(tokens.get(index), Some(TokenTree::Group(group)) if group.delimiter() == Delimiter::Parenthesis);
            if is_member {
                self.members.extend(path);
            } else if mark(index) == Some(('!', false)) {
                self.macros.extend(path.last().cloned());
                self.paths.insert(path);
            } else if path.len() > 1
                || !is_declared && !is_label && (is_called || !self.bound.contains(&path[0]))
            {
                self.paths.insert(path);
            }
        }
    }
}

impl Visit<'_> for Mentions {
    fn visit_pat_ident(&mut self, pattern: &syn::PatIdent) {
        let name = pattern.ident.unraw().to_string();
        self.variables.insert(name.clone());
        // A name with a capital may be a constant or a variant.
        self.bound
            .extend((!name.starts_with(char::is_uppercase)).then_some(name));
        syn::visit::visit_pat_ident(self, pattern);
    }

    fn visit_arm(&mut self, arm: &syn::Arm) {
        self.visit_refutable(&arm.pat);
        self.visit_expr(&arm.body);
    }

    fn visit_expr_let(&mut self, test: &syn::ExprLet) {
        self.visit_refutable(&test.pat);
        self.visit_expr(&test.expr);
    }

    fn visit_local(&mut self, local: &syn::Local) {
        match &local.init {
            Some(init) if init.diverge.is_some() => {
                self.visit_refutable(&local.pat);
                self.visit_local_init(init);
            }
            _ => syn::visit::visit_local(self, local),
        }
    }

    fn visit_type_param(&mut self, param: &syn::TypeParam) {
        self.bound.insert(param.ident.to_string());
    }

    fn visit_item_use(&mut self, import: &syn::ItemUse) {
        let parts = imports(&syn::Item::Use(import.clone()));
        self.paths
            .extend(parts.into_iter().map(|(_, path, _)| path));
    }
}

/// Each name that a `use` or an `extern crate` brings in, or `None` for a glob, with its path and an
/// item that brings in only that.
pub fn imports(item: &syn::Item) -> Vec<(Option<String>, Path, syn::Item)> {
    let import = match item {
        syn::Item::Use(import) => import,
        syn::Item::ExternCrate(import) => {
            let path = vec![import.ident.to_string().replace("self", "crate")];
            let renamed = import
                .rename
                .iter()
                .map(|(_, name)| (Some(name.to_string()), path.clone(), item.clone()));
            return renamed.collect();
        }
        _ => return Vec::new(),
    };
    let alone = |(name, path, tree)| {
        (
            name,
            path,
            syn::Item::Use(syn::ItemUse {
                tree,
                ..import.clone()
            }),
        )
    };
    leaves(&import.tree, &[]).into_iter().map(alone).collect()
}

fn leaves(tree: &UseTree, prefix: &[String]) -> Vec<(Option<String>, Path, UseTree)> {
    let with = |name: &syn::Ident| match name == "self" && !prefix.is_empty() {
        true => prefix.to_vec(),
        false => [prefix, &[name.unraw().to_string()]].concat(),
    };
    match tree {
        UseTree::Name(leaf) => vec![(with(&leaf.ident).pop(), with(&leaf.ident), tree.clone())],
        UseTree::Rename(leaf) => vec![(
            Some(leaf.rename.unraw().to_string()),
            with(&leaf.ident),
            tree.clone(),
        )],
        UseTree::Glob(_) => vec![(None, prefix.to_vec(), tree.clone())],
        UseTree::Path(step) => {
            let wrap = |(name, path, rest)| {
                (
                    name,
                    path,
                    UseTree::Path(syn::UsePath {
                        tree: Box::new(rest),
                        ..step.clone()
                    }),
                )
            };
            leaves(&step.tree, &with(&step.ident))
                .into_iter()
                .map(wrap)
                .collect()
        }
        UseTree::Group(group) => {
            let wrap = |(name, path, rest)| {
                (
                    name,
                    path,
                    UseTree::Group(syn::UseGroup {
                        items: [rest]
                            .into_iter()
                            .collect::<syn::punctuated::Punctuated<UseTree, _>>(),
                        ..group.clone()
                    }),
                )
            };
            group
                .items
                .iter()
                .flat_map(|part| leaves(part, prefix))
                .map(wrap)
                .collect()
        }
    }
}
