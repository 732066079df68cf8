//! Says what the GPU's compiler said of the generated crates, in terms of the user's own files.

use super::manifest::{LIBRARY_FILE, MAIN_FILE};
use super::reach::Reach;
use super::source::Source;
use super::statics;
use super::targets::{list, text};
use super::tree::ItemId;
use serde_json::Value;
use std::{path::Path, process::Output};

const NEEDS_STD: &str = "Box String Vec alloc collections dbg env eprintln format fs io print println process thread to_owned to_string to_vec vec";
const NO_STD_CURE: &str = "GPU code has no heap, files or printing: use arrays and the function's \
    slices, and do the rest on the host";
const DEPENDENCY_CURE: &str = "GPU code can use only crates that build without `std`: use it in host \
    code alone, or turn on its `no_std` features";
const PATTERN_CURE: &str = "may be a constant from a glob import that the GPU's build lacks: import \
    it by name, or write it in lower case if it is a variable";
/// The errors that a missing or withdrawn item can cause.
const UNRESOLVED: &str =
    "E0061 E0277 E0308 E0405 E0412 E0422 E0425 E0433 E0531 E0599 non_snake_case";

/// One error.
pub struct Diagnostic {
    /// The item that it is in. It has none if it is in a dependency, or has no place.
    pub item: Option<ItemId>,
    /// Whether it may come of a name, a method or an `impl` that is missing.
    pub is_unresolved: bool,
    pub text: String,
}

pub fn diagnostics(
    output: &Output,
    reach: &Reach,
    sources: &[Source],
    base: &Path,
) -> Vec<Diagnostic> {
    let messages = serde_json::Deserializer::from_slice(&output.stdout)
        .into_iter::<Value>()
        .flatten();
    let (tree, mut found) = (&reach.resolver.survey.tree, Vec::new());
    for message in messages {
        let (error, name) = (&message["message"], text(&message["target"]["name"]));
        let (said, code) = (text(&error["message"]), text(&error["code"]["code"]));
        let span = list(&error["spans"]).find(|span| span["is_primary"] == true);
        let spans = std::iter::successors(span, |span| span["expansion"].get("span"));
        let place = spans.into_iter().find_map(|span| {
            let file = [MAIN_FILE, LIBRARY_FILE]
                .iter()
                .position(|file| text(&span["file_name"]).ends_with(file))?;
            let (item, line) = sources
                .get(file)?
                .origin(span["line_start"].as_u64()? as usize)?;
            Some((item, line, span["column_start"].as_u64()?))
        });
        // In a pattern, a constant that is not in scope is a variable, and matches everything.
        let may_be_constant = |name: &&str| {
            code == "non_snake_case"
                && place.is_some_and(|(item, ..)| !reach.mentions(item).variables.contains(*name))
                && name.starts_with(char::is_uppercase)
                && reach.lacks_a_glob()
        };
        let variable = said
            .strip_prefix("variable `")
            .and_then(|rest| rest.split('`').next());
        let said = match variable.filter(may_be_constant) {
            Some(name) => &format!("`{name}` {PATTERN_CURE}"),
            None if error["level"] != "error" => continue,
            None if code == "E0277" && said.contains(statics::BOUND) => statics::REFUSAL,
            None => said,
        };
        let text = match place {
            Some((item, line, column)) => {
                let (path, code) = &tree.files[tree.items[item].file];
                let path = path.strip_prefix(base).unwrap_or(path).display();
                let code = code
                    .lines()
                    .nth(line.saturating_sub(1))
                    .unwrap_or_default()
                    .trim();
                let is_quoted = |name: &str| {
                    said.contains(&format!("`{name}`")) || said.contains(&format!("`std::{name}"))
                };
                let cure = NEEDS_STD
                    .split(' ')
                    .any(is_quoted)
                    .then(|| format!("\n  {NO_STD_CURE}"));
                format!(
                    "{path}:{line}:{column}: {said}\n    {code}{}",
                    cure.unwrap_or_default()
                )
            }
            None if name.contains("extracted") => said.to_owned(),
            None => {
                format!("the crate `{name}` does not build for a GPU: {said}\n  {DEPENDENCY_CURE}")
            }
        };
        let is_unresolved = UNRESOLVED.split(' ').any(|each| each == code);
        found.push(Diagnostic {
            item: place.map(|(item, ..)| item),
            is_unresolved,
            text,
        });
    }
    if found.is_empty() && !output.status.success() {
        let log = String::from_utf8_lossy(&output.stderr);
        let lines: Vec<_> = log
            .lines()
            .skip_while(|line| !line.to_lowercase().contains("error"))
            .take(8)
            .collect();
        found.push(Diagnostic {
            item: None,
            is_unresolved: false,
            text: lines.join("\n"),
        });
    }
    found
}
