//! The package's source, as scopes of items.

use super::attributes::marks_gpu_code;
use super::cfg::{self, Enabled};
use super::mentions::{Mentions, Path, imports, path_of};
use super::stub;
use super::targets::Target;
use quote::ToTokens;
use std::cell::OnceCell;
use std::{fs, path::PathBuf};
use syn::ext::IdentExt;
use syn::{Attribute, ImplItem, Meta, TraitItem, visit::Visit};

pub type ItemId = usize;
pub type ScopeId = usize;

#[derive(Default)]
pub struct Tree {
    pub files: Vec<(PathBuf, String)>,
    pub scopes: Vec<Scope>,
    pub items: Vec<Item>,
    /// For each target, its outermost scope.
    pub roots: Vec<ScopeId>,
    pub has_no_std_library: bool,
}

/// A module, or a block with items in it.
pub struct Scope {
    pub target: usize,
    pub parent: Option<ScopeId>,
    pub is_block: bool,
    pub items: Vec<ItemId>,
}

pub struct Item {
    pub scope: ScopeId,
    pub file: usize,
    pub enabled: Enabled,
    /// Empty if it has none.
    pub name: String,
    pub kind: Kind,
    /// An import has one name, and an inherent `impl` one member. A scope has no contents here.
    pub node: syn::Item,
    mentions: OnceCell<Mentions>,
    stubs: [OnceCell<Option<Mentions>>; 2],
}

pub enum Kind {
    Scope(ScopeId),
    /// A function, a constant or a static.
    Value,
    /// A function for the GPU, with the line and the column of its name.
    GpuCode(usize, usize),
    Type,
    Trait {
        members: Vec<String>,
    },
    Import(Path),
    Glob(Path),
    TraitImpl {
        of: Path,
        on: Path,
        functions: Vec<String>,
    },
    Member {
        on: Path,
        name: String,
        takes_self: bool,
    },
    Macro,
    MacroCall,
}

/// Where some items stand.
#[derive(Clone)]
struct Place {
    scope: ScopeId,
    file: usize,
    enabled: Enabled,
    /// Where the files of its modules are, without and with `#[path]`.
    folder: PathBuf,
    path_base: PathBuf,
}

impl Item {
    pub fn mentions(&self) -> &Mentions {
        self.mentions.get_or_init(|| Mentions::of(&self.node))
    }

    /// What stays of it as a guess with so many `failures`, if it has any.
    pub fn stub(&self, failures: usize) -> Option<&Mentions> {
        let make = || stub::of(&self.node, failures).as_ref().map(Mentions::of);
        self.stubs
            .get(failures.checked_sub(1)?)?
            .get_or_init(make)
            .as_ref()
    }
}

impl Tree {
    /// What cannot be read or parsed is left out, and the host's compiler reports it.
    pub fn load(targets: &[Target]) -> Self {
        let mut tree = Self::default();
        for (index, target) in targets.iter().enumerate() {
            let scope = tree.add_scope(index, None, false);
            tree.roots.push(scope);
            let attributes =
                tree.load_file(&target.root, None, scope, [target.kind != "test", true]);
            let says_no_std = |attribute: &Attribute| {
                !attribute.path().is_ident("doc")
                    && attribute
                        .meta
                        .to_token_stream()
                        .to_string()
                        .contains("no_std")
            };
            tree.has_no_std_library |=
                target.kind == "library" && attributes.iter().any(says_no_std);
        }
        tree
    }

    fn add_scope(&mut self, target: usize, parent: Option<ScopeId>, is_block: bool) -> ScopeId {
        self.scopes.push(Scope {
            target,
            parent,
            is_block,
            items: Vec::new(),
        });
        self.scopes.len() - 1
    }

    /// Returns the file's own attributes. Its modules are in `folder`, or else beside it.
    fn load_file(
        &mut self,
        path: &std::path::Path,
        folder: Option<PathBuf>,
        scope: ScopeId,
        enabled: Enabled,
    ) -> Vec<Attribute> {
        let (Ok(path), Ok(text)) = (fs::canonicalize(path), fs::read_to_string(path)) else {
            return Vec::new();
        };
        let is_own_ancestor =
            std::iter::successors(self.scopes[scope].parent, |&up| self.scopes[up].parent).count()
                > 64;
        let (parsed, path_base) = (syn::parse_file(&text), path.with_file_name(""));
        self.files.push((path, text));
        let Some(parsed) = parsed.ok().filter(|_| !is_own_ancestor) else {
            return Vec::new();
        };
        let (file, enabled) = (self.files.len() - 1, cfg::enabled(enabled, &parsed.attrs));
        let place = Place {
            scope,
            file,
            enabled,
            folder: folder.unwrap_or(path_base.clone()),
            path_base,
        };
        parsed
            .items
            .into_iter()
            .for_each(|item| self.load_item(&place, item));
        parsed.attrs
    }

    fn add(&mut self, place: &Place, name: String, kind: Kind, node: syn::Item) {
        self.scopes[place.scope].items.push(self.items.len());
        let Place {
            scope,
            file,
            enabled,
            ..
        } = *place;
        self.items.push(Item {
            scope,
            file,
            enabled,
            name,
            kind,
            node,
            mentions: OnceCell::new(),
            stubs: Default::default(),
        });
    }

    fn load_item(&mut self, outer: &Place, node: syn::Item) {
        use syn::Item::{
            Const, Enum, ExternCrate, Fn, Impl, Macro, Mod, Static, Struct, Trait, Type, Union, Use,
        };
        let (attributes, name) = match &node {
            Const(item) => (&item.attrs, Some(&item.ident)),
            Enum(item) => (&item.attrs, Some(&item.ident)),
            Fn(item) => (&item.attrs, Some(&item.sig.ident)),
            Macro(item) => (&item.attrs, item.ident.as_ref()),
            Mod(item) => (&item.attrs, Some(&item.ident)),
            Static(item) => (&item.attrs, Some(&item.ident)),
            Struct(item) => (&item.attrs, Some(&item.ident)),
            Trait(item) => (&item.attrs, Some(&item.ident)),
            Type(item) => (&item.attrs, Some(&item.ident)),
            Union(item) => (&item.attrs, Some(&item.ident)),
            ExternCrate(syn::ItemExternCrate { attrs, .. })
            | Impl(syn::ItemImpl { attrs, .. })
            | Use(syn::ItemUse { attrs, .. }) => (attrs, None),
            _ => return,
        };
        let place = &Place {
            enabled: cfg::enabled(outer.enabled, attributes),
            ..outer.clone()
        };
        let name = name
            .map(|name| name.unraw().to_string())
            .unwrap_or_default();
        let kind = match &node {
            _ if place.enabled == [false; 2] => return,
            Mod(_) | Impl(_) | Use(_) | ExternCrate(_) => {
                return self.load_parts(place, name, node);
            }
            Fn(function) if marks_gpu_code(attributes) => {
                let start = function.sig.ident.span().start();
                Kind::GpuCode(start.line, start.column + 1)
            }
            Fn(function) => {
                Blocks {
                    tree: self,
                    place: place.clone(),
                }
                .visit_block(&function.block);
                Kind::Value
            }
            Const(_) | Static(_) => Kind::Value,
            Trait(item) => {
                let name = |member: &TraitItem| match member {
                    TraitItem::Fn(member) => Some(member.sig.ident.to_string()),
                    TraitItem::Const(member) => Some(member.ident.to_string()),
                    _ => None,
                };
                Kind::Trait {
                    members: item.items.iter().filter_map(name).collect(),
                }
            }
            Macro(_) if name.is_empty() => Kind::MacroCall,
            Macro(_) => Kind::Macro,
            _ => Kind::Type,
        };
        self.add(place, name, kind, node);
    }

    /// Loads an item that consists of others.
    fn load_parts(&mut self, place: &Place, name: String, node: syn::Item) {
        match node {
            syn::Item::Mod(module) => self.load_module(place, name, module),
            syn::Item::Impl(block) => self.load_impl(place, block),
            other => {
                for (name, path, node) in imports(&other) {
                    match name {
                        Some(name) => self.add(place, name, Kind::Import(path), node),
                        None => self.add(place, String::new(), Kind::Glob(path), node),
                    }
                }
            }
        }
    }

    fn load_module(&mut self, place: &Place, name: String, mut module: syn::ItemMod) {
        let scope = self.add_scope(self.scopes[place.scope].target, Some(place.scope), false);
        let given = module
            .attrs
            .iter()
            .find_map(|attribute| match &attribute.meta {
                Meta::NameValue(pair) if pair.path.is_ident("path") => {
                    syn::parse2::<syn::LitStr>(pair.value.to_token_stream()).ok()
                }
                _ => None,
            });
        let given = given.map(|path| place.path_base.join(path.value()));
        let (folder, content) = (place.folder.join(&name), module.content.take());
        self.add(place, name, Kind::Scope(scope), syn::Item::Mod(module));
        if let Some((_, items)) = content {
            let folder = given.unwrap_or(folder);
            let inner = Place {
                scope,
                path_base: folder.clone(),
                folder,
                ..place.clone()
            };
            return items
                .into_iter()
                .for_each(|item| self.load_item(&inner, item));
        }
        match (given, folder.with_extension("rs")) {
            (Some(path), _) => self.load_file(&path, None, scope, place.enabled),
            (None, beside) if beside.exists() => {
                self.load_file(&beside, Some(folder), scope, place.enabled)
            }
            (None, _) => self.load_file(&folder.join("mod.rs"), None, scope, place.enabled),
        };
    }

    fn load_impl(&mut self, place: &Place, mut block: syn::ItemImpl) {
        Blocks {
            tree: self,
            place: place.clone(),
        }
        .visit_item_impl(&block);
        let mut ty = &*block.self_ty;
        while let syn::Type::Reference(reference) = ty {
            ty = &reference.elem;
        }
        let on = if let syn::Type::Path(ty) = ty {
            path_of(&ty.path)
        } else {
            Path::new()
        };
        if let Some((of, _)) = &block.trait_ {
            let name = |member: &ImplItem| match member {
                ImplItem::Fn(member) => Some(member.sig.ident.to_string()),
                _ => None,
            };
            let kind = Kind::TraitImpl {
                of: path_of(of),
                on,
                functions: block.items.iter().filter_map(name).collect(),
            };
            return self.add(place, String::new(), kind, syn::Item::Impl(block));
        }
        for member in std::mem::take(&mut block.items) {
            let (attributes, name, takes_self) = match &member {
                ImplItem::Fn(member) => (
                    &member.attrs,
                    &member.sig.ident,
                    member.sig.receiver().is_some(),
                ),
                ImplItem::Const(member) => (&member.attrs, &member.ident, false),
                _ => continue,
            };
            let place = Place {
                enabled: cfg::enabled(place.enabled, attributes),
                ..place.clone()
            };
            let kind = Kind::Member {
                on: on.clone(),
                name: name.unraw().to_string(),
                takes_self,
            };
            self.add(
                &place,
                String::new(),
                kind,
                syn::Item::Impl(syn::ItemImpl {
                    items: vec![member],
                    ..block.clone()
                }),
            );
        }
    }
}

/// Makes a scope of each block of host code that has items in it.
struct Blocks<'a> {
    tree: &'a mut Tree,
    place: Place,
}

impl Visit<'_> for Blocks<'_> {
    fn visit_block(&mut self, block: &syn::Block) {
        let outer = self.place.scope;
        for statement in &block.stmts {
            let syn::Stmt::Item(item) = statement else {
                continue;
            };
            if self.place.scope == outer {
                let scope = self
                    .tree
                    .add_scope(self.tree.scopes[outer].target, Some(outer), true);
                let node = syn::Item::Verbatim(Default::default());
                self.tree
                    .add(&self.place, String::new(), Kind::Scope(scope), node);
                self.place.scope = scope;
            }
            self.tree.load_item(&self.place, item.clone());
        }
        syn::visit::visit_block(self, block);
        self.place.scope = outer;
    }

    fn visit_item(&mut self, _: &syn::Item) {}
}
