//! Finds the items that some GPU functions need.
//!
//! What a path names is certain. Methods, traits and what macros define cannot be told without
//! types, so those are guessed from their names. Each item remembers the guess that brought it in,
//! and a guess that does not compile is withdrawn, but for its `stub`.

use super::mentions::{Mentions, Path};
use super::resolve::{BUILT_IN, Resolver};
use super::tree::{Item, ItemId, Kind, ScopeId};
use std::collections::{BTreeMap, BTreeSet};

/// Traits that the language or `core` uses with no word of them in the code.
const IMPLICIT: &str = "Add Sub Mul Div Rem Neg Not BitAnd BitOr BitXor Shl Shr Index IndexMut Deref \
    DerefMut Drop Clone PartialEq PartialOrd Ord Iterator IntoIterator From Default";
/// The modules of `core` whose traits or globs GPU code may want.
const CORE_MODULES: [&str; 9] = [
    "array", "borrow", "cmp", "convert", "f32", "f64", "iter", "num", "ops",
];
/// The traits of our own whose methods GPU code may want.
const OUR_TRAITS: [&str; 4] = ["Float", "Integer", "Number", "Zeroable"];

/// The guess that something is there for, or `None` if it is certain.
type Cause = Option<ItemId>;

/// How often each guess has failed to compile.
pub type Withdrawn = BTreeMap<ItemId, usize>;

pub struct Reach<'a> {
    pub resolver: Resolver<'a>,
    pub items: BTreeMap<ItemId, Cause>,
    pub dependencies: BTreeMap<String, Cause>,
    /// Dependencies that are not named, though a trait or a glob of theirs is in scope.
    pub candidates: BTreeSet<String>,
    withdrawn: Withdrawn,
    /// The scopes whose imports matter.
    active: BTreeSet<ScopeId>,
    /// Each name in a path or after a `.`, each with the one before it in a path, and those of no item.
    names: BTreeSet<&'a str>,
    qualified: BTreeSet<(&'a str, &'a str)>,
    unresolved: BTreeSet<&'a str>,
}

impl<'a> Reach<'a> {
    /// What `roots` need, with only stubs of the `withdrawn`, and with the crates `also` as if they were named.
    pub fn of(
        resolver: Resolver<'a>,
        roots: &[ItemId],
        withdrawn: &Withdrawn,
        also: &[String],
    ) -> Self {
        let mut reach = Self {
            resolver,
            items: BTreeMap::new(),
            dependencies: also.iter().map(|name| (name.clone(), None)).collect(),
            candidates: BTreeSet::new(),
            withdrawn: withdrawn.clone(),
            active: BTreeSet::new(),
            names: BTreeSet::new(),
            qualified: BTreeSet::new(),
            unresolved: BTreeSet::new(),
        };
        roots.iter().for_each(|&root| reach.keep(root, None));
        loop {
            let size = (reach.items.len(), reach.active.len());
            for id in (0..resolver.survey.tree.items.len()).filter(|&id| resolver.has(id)) {
                let is_gone = withdrawn.contains_key(&id) && reach.stub(id).is_none();
                if !is_gone && !reach.items.contains_key(&id) && reach.is_likely(id) {
                    reach.keep(id, Some(id));
                }
            }
            if size == (reach.items.len(), reach.active.len()) {
                reach
                    .candidates
                    .retain(|name| !reach.dependencies.contains_key(name));
                return reach;
            }
        }
    }

    /// The item as this build gets it.
    pub fn mentions(&self, id: ItemId) -> &'a Mentions {
        self.stub(id).unwrap_or_else(|| self.item(id).mentions())
    }

    /// The dependencies that not every GPU build has, and that may therefore fail to build.
    pub fn foreign(&self) -> impl Iterator<Item = (&String, Cause)> {
        self.dependencies
            .iter()
            .filter(|(name, _)| !BUILT_IN.contains(&name.as_str()))
            .map(|(name, &cause)| (name, cause))
    }

    /// Whether a glob of another crate is left out, so that some names may have lost their meaning.
    pub fn lacks_a_glob(&self) -> bool {
        let mut items = self
            .active
            .iter()
            .flat_map(|&scope| self.resolver.items(scope));
        items.any(|id| match &self.item(id).kind {
            Kind::Glob(path) if !self.items.contains_key(&id) => self
                .resolver
                .resolve(self.item(id).scope, path)
                .dependency
                .is_some(),
            _ => false,
        })
    }

    fn stub(&self, id: ItemId) -> Option<&'a Mentions> {
        self.item(id).stub(*self.withdrawn.get(&id)?)
    }

    fn item(&self, id: ItemId) -> &'a Item {
        &self.resolver.survey.tree.items[id]
    }

    fn keep(&mut self, id: ItemId, cause: Cause) {
        if self.items.contains_key(&id) {
            return;
        }
        self.items.insert(id, cause);
        let item = self.item(id);
        match &item.kind {
            Kind::Scope(_) => {}
            Kind::Import(path) => drop(self.keep_path(item.scope, path, cause)),
            Kind::Glob(path) => {
                let modules = self.keep_path(item.scope, path, cause);
                self.active.extend(modules.into_iter().flatten());
            }
            _ => self.keep_mentions(id, item.scope, cause),
        }
    }

    /// Keeps what an item names, as it is understood in `scope`.
    fn keep_mentions(&mut self, user: ItemId, scope: ScopeId, cause: Cause) {
        let (tree, mentions) = (&self.resolver.survey.tree, self.mentions(user));
        let outer = |&scope: &ScopeId| {
            tree.scopes[scope]
                .parent
                .filter(|_| tree.scopes[scope].is_block)
        };
        self.active
            .extend(std::iter::successors(Some(scope), outer));
        self.names
            .extend(mentions.members.iter().map(String::as_str));
        self.qualified
            .extend(mentions.members.iter().map(|name| (".", name.as_str())));
        for path in &mentions.paths {
            self.names.extend(path.iter().map(String::as_str));
            self.qualified.extend(
                path.windows(2)
                    .map(|pair| (pair[0].as_str(), pair[1].as_str())),
            );
            if self.keep_path(scope, path, cause).is_none() {
                self.unresolved.insert(&path[0]);
            }
        }
        for id in self
            .macros_called_by(mentions)
            .filter(|&id| id != user)
            .collect::<Vec<_>>()
        {
            let is_new = !self.items.contains_key(&id);
            self.keep(id, cause);
            if is_new || !matches!(self.item(user).kind, Kind::Macro) {
                self.keep_mentions(id, scope, cause);
            }
        }
    }

    fn macros_called_by(&self, caller: &'a Mentions) -> impl Iterator<Item = ItemId> + use<'a> {
        let (resolver, called) = (self.resolver, &caller.macros);
        let items = resolver
            .survey
            .tree
            .items
            .iter()
            .enumerate()
            .take_while(|_| !called.is_empty());
        let is_called = move |(id, item): (_, &Item)| {
            matches!(item.kind, Kind::Macro) && called.contains(&item.name) && resolver.has(id)
        };
        items.filter(move |&each| is_called(each)).map(|(id, _)| id)
    }

    /// Returns the modules that the path names, or `None` if it names nothing that is known.
    fn keep_path(&mut self, scope: ScopeId, path: &Path, cause: Cause) -> Option<Vec<ScopeId>> {
        let trail = self.resolver.resolve(scope, path);
        let is_known =
            !trail.items.is_empty() || trail.dependency.is_some() || !trail.scopes.is_empty();
        if let Some(dependency) = trail.dependency {
            self.dependencies.entry(dependency).or_insert(cause);
        }
        trail.items.into_iter().for_each(|id| self.keep(id, cause));
        is_known.then_some(trail.scopes)
    }

    /// The package's type or trait that `path` names, if it names one.
    fn definition(&self, scope: ScopeId, path: &Path) -> Option<ItemId> {
        let mut items = self.resolver.resolve(scope, path).items.into_iter();
        items.find(|&id| matches!(self.item(id).kind, Kind::Type | Kind::Trait { .. }))
    }

    fn is_kept(&self, id: Option<ItemId>) -> bool {
        id.is_some_and(|id| self.items.contains_key(&id))
    }

    fn is_likely(&mut self, id: ItemId) -> bool {
        let item = self.item(id);
        let is_named = |name: &String| self.names.contains(name.as_str());
        match &item.kind {
            Kind::Trait { members } => members.iter().any(is_named),
            Kind::Member {
                on,
                name,
                takes_self,
            } => {
                let is_after = |owner: &str| self.qualified.contains(&(owner, name));
                let is_alias = |&id: &ItemId| {
                    matches!(self.item(id).node, syn::Item::Type(_))
                        && is_after(&self.item(id).name)
                };
                is_named(name)
                    && (*takes_self
                        || is_after("Self")
                        || is_after(".")
                        || on.last().is_some_and(|own| is_after(own))
                        || self.items.keys().any(is_alias))
                    && self.is_kept(self.definition(item.scope, on))
            }
            Kind::TraitImpl { of, on, functions } => {
                let name = of.last().map_or("", String::as_str);
                let is_implicit = IMPLICIT
                    .split(' ')
                    .any(|implicit| implicit == name.trim_end_matches("Assign"));
                let is_wanted = functions.is_empty()
                    || is_implicit
                    || self.names.contains(name)
                    || functions.iter().any(is_named);
                is_wanted && self.is_about_kept_items(item, of, on)
            }
            Kind::Import(path) | Kind::Glob(path) => {
                self.active.contains(&item.scope) && self.brings_in_unnamed(item, path)
            }
            Kind::MacroCall => self.may_define_something(item),
            _ => false,
        }
    }

    /// Whether an `impl` is of a trait and on a type that the GPU's build has.
    fn is_about_kept_items(&self, item: &Item, of: &Path, on: &Path) -> bool {
        let own = [of, on].map(|path| self.definition(item.scope, path));
        let has_crate = |name: String| {
            name == "bytemuck"
                || BUILT_IN.contains(&&*name)
                || self.dependencies.contains_key(&name)
        };
        let names_kept_type = || {
            item.mentions()
                .paths
                .iter()
                .any(|path| self.is_kept(self.definition(item.scope, path)))
        };
        own.iter().all(|&id| id.is_none() || self.is_kept(id))
            && [of, on].iter().all(|path| {
                self.resolver
                    .resolve(item.scope, path)
                    .dependency
                    .is_none_or(has_crate)
            })
            && (own != [None; 2] || names_kept_type())
    }

    /// Whether an import may bring in a trait, or names that are not spelled out in it.
    fn brings_in_unnamed(&mut self, item: &Item, path: &Path) -> bool {
        let (trail, is_glob) = (
            self.resolver.resolve(item.scope, path),
            matches!(item.kind, Kind::Glob(_)),
        );
        let last = path.last().map_or("", String::as_str);
        let may_be_trait = is_glob || last.starts_with(char::is_uppercase);
        match trail.dependency.as_deref() {
            None if is_glob => !trail.scopes.is_empty(),
            None => self.definition(item.scope, path).is_some_and(|id| {
                self.is_kept(Some(id)) && matches!(self.item(id).kind, Kind::Trait { .. })
            }),
            Some("core" | "std") => {
                may_be_trait
                    && path
                        .get(1)
                        .is_some_and(|module| CORE_MODULES.contains(&module.as_str()))
            }
            Some("host") if is_glob => path
                .iter()
                .all(|part| part != "ops" && part != "emulator" && part != "function"),
            Some("host" | "kernels_gpu") => is_glob || OUR_TRAITS.contains(&last),
            Some(other) => {
                self.candidates
                    .extend(may_be_trait.then(|| other.to_owned()));
                may_be_trait && self.dependencies.contains_key(other)
            }
        }
    }

    /// Whether a macro's call may define a name that is missing, or add to a type that is kept.
    fn may_define_something(&self, call: &'a Item) -> bool {
        let is_missing = |name: &str| {
            self.unresolved.contains(name)
                && syn::parse_str::<syn::Ident>(name).is_ok()
                && !is_primitive(name)
        };
        let words = |item: &Item| item.mentions().tokens.to_string();
        let text = self
            .macros_called_by(call.mentions())
            .map(|id| words(self.item(id)))
            .collect::<Vec<_>>()
            .join(" ");
        let split = |text: &str| {
            Vec::from_iter(
                text.split(|c: char| !c.is_alphanumeric() && c != '_')
                    .filter(|word| !word.is_empty())
                    .map(str::to_owned),
            )
        };
        let (given, body) = (split(&words(call)), split(&text));
        let is_definition = |pair: &[String]| {
            ["const", "enum", "fn", "static", "struct", "trait", "type"].contains(&pair[0].as_str())
        };
        let is_kept_type = |name: &String| {
            self.items.keys().any(|&id| {
                matches!(self.item(id).kind, Kind::Type | Kind::Trait { .. })
                    && self.item(id).name == *name
            })
        };
        let is_local = !text.is_empty();
        given
            .windows(2)
            .chain(body.windows(2))
            .any(|pair| is_definition(pair) && is_missing(&pair[1]))
            || is_local && given.iter().skip(1).any(|name| is_missing(name))
            || is_local
                && body.iter().any(|word| word == "impl")
                && given.iter().chain(&body).any(is_kept_type)
    }
}

fn is_primitive(name: &str) -> bool {
    let width = name.strip_prefix(['f', 'i', 'u']);
    name == "bool" || width.is_some_and(|width| width == "size" || width.parse::<u8>().is_ok())
}
