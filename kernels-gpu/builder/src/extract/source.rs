//! Writes the kept items of a target as one file, and remembers where each line came from.

use super::reach::Reach;
use super::tree::{ItemId, Kind, ScopeId};
use proc_macro2::{Delimiter, Spacing, Span, TokenStream, TokenTree};
use quote::ToTokens;

const HEADER: &str = "#![no_std] #![feature(freeze)] #![allow(unused)] extern crate core as std; \
    extern crate kernels_gpu;";
/// What `std` has as methods of the floats.
const FLOAT_METHODS: &str = "use ::kernels_gpu::{Float as _, Number as _};";

#[derive(Default)]
pub struct Source {
    /// Each token has the column that it has in its own file.
    pub text: String,
    /// The tokens alone, which do not change when the items only move.
    pub tokens: String,
    /// For each line, its item and its line in that item's file.
    lines: Vec<Option<(ItemId, usize)>>,
    column: usize,
    is_joined: bool,
}

impl Source {
    pub fn of(reach: &Reach, target: usize) -> Self {
        let mut source = Self {
            lines: vec![None],
            ..Self::default()
        };
        source.push(HEADER);
        source.scope(reach, reach.resolver.survey.tree.roots[target]);
        source
    }

    /// The item on a line, counted from 1, and the line that it stands on in its own file.
    pub fn origin(&self, line: usize) -> Option<(ItemId, usize)> {
        *self.lines.get(line.checked_sub(1)?)?
    }

    fn scope(&mut self, reach: &Reach, scope: ScopeId) {
        let (tree, items) = (&reach.resolver.survey.tree, reach.resolver.items(scope));
        let is_other_float = |id| {
            reach.items.contains_key(&id) && ["Float", "Real"].contains(&&*tree.items[id].name)
        };
        if !items.clone().any(is_other_float) {
            self.line(FLOAT_METHODS);
        }
        for id in items.filter(|&id| is_needed(reach, id)) {
            match (&tree.items[id].kind, &tree.items[id].node) {
                (Kind::Scope(inner), syn::Item::Mod(module)) => {
                    self.line(&format!(
                        "#[macro_use] {} mod {} {{",
                        module.vis.to_token_stream(),
                        module.ident
                    ));
                    self.scope(reach, *inner);
                    self.line("}");
                }
                (Kind::Scope(inner), _) => {
                    self.line("const _: () = {");
                    self.scope(reach, *inner);
                    self.line("};");
                }
                _ => {
                    self.new_line(Some((id, 0)));
                    self.stream(id, reach.mentions(id).tokens.clone());
                }
            }
        }
    }

    fn stream(&mut self, id: ItemId, tokens: TokenStream) {
        for token in tokens {
            let TokenTree::Group(group) = &token else {
                self.token(id, token.span(), &token.to_string());
                self.is_joined =
                    matches!(&token, TokenTree::Punct(mark) if mark.spacing() == Spacing::Joint);
                continue;
            };
            let (open, close) = match group.delimiter() {
                Delimiter::Brace => ("{", "}"),
                Delimiter::Bracket => ("[", "]"),
                Delimiter::Parenthesis | Delimiter::None => ("(", ")"),
            };
            self.token(id, group.span_open(), open);
            self.stream(id, group.stream());
            self.token(id, group.span_close(), close);
        }
    }

    fn token(&mut self, id: ItemId, span: Span, text: &str) {
        let (start, is_joined) = (span.start(), std::mem::take(&mut self.is_joined));
        let line = self
            .lines
            .last()
            .copied()
            .flatten()
            .map_or(0, |(_, line)| line);
        if !is_joined {
            // A token that was made up, and so has no length, stays on the line.
            if (start.line != line || start.column < self.column) && start != span.end() {
                self.new_line(Some((id, start.line)));
            }
            let gap = start.column.checked_sub(self.column).unwrap_or(1);
            self.text.extend(std::iter::repeat_n(' ', gap));
            self.column += gap;
            self.tokens.push(' ');
        }
        self.push(text);
        self.lines
            .extend((1..=text.matches('\n').count()).map(|more| Some((id, start.line + more))));
    }

    fn line(&mut self, text: &str) {
        self.new_line(None);
        self.push(text);
    }

    fn new_line(&mut self, origin: Option<(ItemId, usize)>) {
        self.text.push('\n');
        self.lines.push(origin);
        self.column = 0;
    }

    fn push(&mut self, text: &str) {
        self.text += text;
        self.tokens += text;
        self.column = match text.rsplit_once('\n') {
            Some((_, last)) => last.chars().count(),
            None => self.column + text.chars().count(),
        };
    }
}

fn is_needed(reach: &Reach, id: ItemId) -> bool {
    reach.items.contains_key(&id)
        || matches!(reach.resolver.survey.tree.items[id].kind, Kind::Scope(inner) if reach.resolver.items(inner).any(|id| is_needed(reach, id)))
}
