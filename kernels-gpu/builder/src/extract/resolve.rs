//! Follows a path to the items that it names, through modules and imports.

use super::Survey;
use super::tree::{ItemId, Kind, ScopeId};

/// The crates that every GPU build has.
pub const BUILT_IN: [&str; 4] = ["core", "std", "host", "kernels_gpu"];

/// Resolves paths in one build of one target.
#[derive(Clone, Copy)]
pub struct Resolver<'a> {
    pub survey: &'a Survey,
    pub target: usize,
    pub is_test: bool,
}

/// Where a path leads.
#[derive(Default)]
pub struct Trail {
    /// The items on the way, and at the end.
    pub items: Vec<ItemId>,
    /// The modules that it ends at.
    pub scopes: Vec<ScopeId>,
    /// The other crate that it goes into.
    pub dependency: Option<String>,
    /// The lookups under way, since imports can form a circle.
    open: Vec<(ScopeId, String)>,
}

impl Resolver<'_> {
    /// Whether the item is in this build. Another target sees the library's plain build.
    pub fn has(self, id: ItemId) -> bool {
        let (tree, item) = (&self.survey.tree, &self.survey.tree.items[id]);
        match tree.scopes[item.scope].target {
            own if own == self.target => item.enabled[usize::from(self.is_test)],
            other => self.survey.targets[other].kind == "library" && item.enabled[0],
        }
    }

    pub fn items(self, scope: ScopeId) -> impl Iterator<Item = ItemId> + Clone {
        self.survey.tree.scopes[scope]
            .items
            .iter()
            .copied()
            .filter(move |&id| self.has(id))
    }

    pub fn resolve(self, scope: ScopeId, path: &[String]) -> Trail {
        let mut trail = Trail::default();
        trail.scopes = self.follow(scope, path, &mut trail);
        trail
    }

    fn follow(self, from: ScopeId, path: &[String], trail: &mut Trail) -> Vec<ScopeId> {
        let (tree, mut scopes) = (&self.survey.tree, vec![from]);
        let module = |scope| {
            std::iter::successors(Some(scope), |&up: &ScopeId| tree.scopes[up].parent)
                .find(|&up| !tree.scopes[up].is_block)
        };
        for (index, name) in path.iter().enumerate() {
            let step = |scope: ScopeId| match name.as_str() {
                "crate" => vec![tree.roots[tree.scopes[scope].target]],
                "self" => Vec::from_iter(module(scope)),
                "super" => {
                    Vec::from_iter(module(scope).and_then(|own| module(tree.scopes[own].parent?)))
                }
                _ => {
                    let found = self.look_up(scope, name, index + 1 == path.len(), trail);
                    found.unwrap_or_else(|| {
                        if index == 0 {
                            self.outside(scope, name, trail)
                        } else {
                            Vec::new()
                        }
                    })
                }
            };
            scopes = scopes.into_iter().flat_map(step).collect();
        }
        scopes
    }

    /// The modules that `name` stands for in `scope`, or `None` if it stands for nothing there.
    fn look_up(
        self,
        scope: ScopeId,
        name: &str,
        may_be_value: bool,
        trail: &mut Trail,
    ) -> Option<Vec<ScopeId>> {
        let (tree, key) = (&self.survey.tree, (scope, name.to_owned()));
        if trail.open.contains(&key) {
            return None;
        }
        trail.open.push(key);
        let mut found: Option<Vec<ScopeId>> = None;
        for id in self.items(scope).filter(|&id| tree.items[id].name == name) {
            let scopes = match &tree.items[id].kind {
                Kind::Value | Kind::GpuCode(..) | Kind::Macro if !may_be_value => continue,
                Kind::Scope(inner) => vec![*inner],
                Kind::Import(path) => self.follow(scope, path, trail),
                _ => Vec::new(),
            };
            trail.items.push(id);
            found.get_or_insert_default().extend(scopes);
        }
        let found = found.or_else(|| self.look_in_globs(scope, name, may_be_value, trail));
        let outer = tree.scopes[scope]
            .parent
            .filter(|_| tree.scopes[scope].is_block);
        let found = found.or_else(|| self.look_up(outer?, name, may_be_value, trail));
        trail.open.pop();
        found
    }

    fn look_in_globs(
        self,
        scope: ScopeId,
        name: &str,
        may_be_value: bool,
        trail: &mut Trail,
    ) -> Option<Vec<ScopeId>> {
        let tree = &self.survey.tree;
        self.items(scope).find_map(|id| {
            let Kind::Glob(path) = &tree.items[id].kind else { return None };
            // A glob's own path is not looked for in the globs beside it.
            let (key, mut own) = ((scope, "*".to_owned()), Trail::default());
            if trail.open.contains(&key) {
                return None;
            }
            own.open = [&trail.open[..], &[key]].concat();
            let modules = self.follow(scope, path, &mut own);
            let is_variant = own.items.iter().any(|&id| {
                matches!(&tree.items[id].node, syn::Item::Enum(it) if it.variants.iter().any(|variant| variant.ident == name))
            });
            let found = modules.into_iter().find_map(|module| self.look_up(module, name, may_be_value, trail));
            let found = found.or(is_variant.then(Vec::new))?;
            trail.items.extend(own.items.into_iter().chain([id]));
            Some(found)
        })
    }

    /// Looks for `name` among the crates.
    fn outside(self, scope: ScopeId, name: &str, trail: &mut Trail) -> Vec<ScopeId> {
        let Survey {
            targets,
            tree,
            dependencies,
        } = self.survey;
        if targets[0].kind == "library" && targets[0].name == name && tree.scopes[scope].target != 0
        {
            return vec![tree.roots[0]];
        }
        if BUILT_IN.contains(&name) || dependencies.contains_key(name) {
            trail.dependency = Some(name.to_owned());
        }
        Vec::new()
    }
}
