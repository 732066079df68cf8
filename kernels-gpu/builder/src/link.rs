//! Splits a crate's PTX into one finished module for each entry, so a first call compiles little.
//!
//! Comments go, and names that depend on the rest of the crate or on the machine are renumbered,
//! so a module changes only when its own code does.

use crate::syntax::{self, Item, code, is_name_part, words};
use crate::target::{self, SM_90A, TARGETS, Target};
use crate::{fault, gather, narrow, remainder};
use std::collections::HashMap;

/// Arrays that the hardware layer names, and how a module declares them.
const ARRAYS: [(&str, &str); 3] = [
    (
        "kernels_gpu_shared",
        ".extern .shared .align 16 .b8 kernels_gpu_shared[];",
    ),
    (
        "kernels_gpu_constant",
        ".visible .const .align 16 .b8 kernels_gpu_constant[65536];",
    ),
    (
        fault::SLOT,
        ".shared .align 16 .b8 kernels_gpu_fault_record[16];",
    ),
];

/// How the hardware layer names a parameter that is a tensor map, before its number.
const TENSOR_MAP: &str = "kernels_gpu_map_";

/// What the driver supplies when it loads a module.
const SYSTEM_CALLS: [&str; 4] = ["vprintf", "malloc", "free", "__assertfail"];

/// What `#[kernel]` says of an entry in a comment.
struct Marker {
    id: u32,
    block: u32,
    min_blocks: u32,
    layout: u32,
    place: u32,
    line: usize,
    target: Target,
    cluster: u32,
}

/// One entry's finished PTX.
#[derive(Debug)]
#[cfg_attr(not(feature = "extract"), allow(dead_code))]
pub struct Module {
    pub name: String,
    /// The line of its kernel in the source that was compiled.
    pub line: usize,
    /// The entry's name, and a number from the second entry of that name on.
    pub file_stem: String,
    pub ptx: String,
    pub warnings: Vec<String>,
}

/// A module for each entry. Its place is recorded only if the source that was compiled `is_original`.
pub fn modules(ptx: &str, compiler: &str, is_original: bool) -> Result<Vec<Module>, String> {
    let module = syntax::parse(ptx);
    let mut modules = Vec::new();
    for entry in module.items.iter().filter(|item| item.is(".entry")) {
        let Some(marker) = marker(entry) else {
            continue;
        };
        let (name, file_stem) = match entry.name.rsplit_once("__namesake") {
            Some((name, number)) => (name, format!("{name}.{number}")),
            None => (entry.name, entry.name.to_owned()),
        };
        let helpers = reachable(entry, &module.items);
        let undefined = |item: &&&Item| {
            item.is(".extern") && item.is(".func") && !SYSTEM_CALLS.contains(&item.name)
        };
        if let Some(missing) = helpers.iter().find(undefined) {
            return Err(format!(
                "`{name}` calls `{}`, which does not exist on a GPU",
                missing.name
            ));
        }
        let helpers_trap = helpers
            .iter()
            .flat_map(|item| &item.lines)
            .any(|line| fault::redirect(line).is_some());
        let mut body = Vec::new();
        for helper in &helpers {
            body.extend(finish_function(
                helper,
                &fault::handler("ld.shared", fault::SLOT, marker.id),
                marker.target,
            ));
        }
        body.extend(finish_entry(entry, &marker, helpers_trap));
        let body = renumber(&body.join("\n"), &helpers).replace(entry.name, name);
        let body = with_tensor_maps(body, name);
        let functions = helpers.iter().copied().chain([entry]);
        let warnings = functions
            .filter(|item| remainder::correct(&item.lines).1)
            .map(|item| {
                format!(
                    "float `%` in `{}`, which the kernel `{name}` runs, is not exact on a GPU with \
                 {compiler}; call `libm::fmodf` or `libm::fmod` instead",
                    item.name
                )
            });

        let mut lines = vec![
            format!("// compiler: {compiler}"),
            format!(
                "// entry: {} {} {}",
                marker.id,
                marker.layout,
                if is_original { marker.place } else { 0 }
            ),
        ];
        lines.extend(
            module
                .header
                .iter()
                .map(|line| target::raise(line, marker.target)),
        );
        lines.extend(
            ARRAYS
                .iter()
                .filter(|(name, _)| body.contains(name))
                .map(|(_, line)| match marker.target {
                    // Hopper's tiles are swizzled by their address.
                    SM_90A => {
                        line.replace(".extern .shared .align 16", ".extern .shared .align 1024")
                    }
                    _ => line.to_string(),
                }),
        );
        lines.push(body + "\n");
        modules.push(Module {
            name: name.to_owned(),
            line: marker.line,
            file_stem,
            ptx: lines.join("\n"),
            warnings: warnings.collect(),
        });
    }
    Ok(modules)
}

fn marker(entry: &Item) -> Option<Marker> {
    let (_, numbers) = entry
        .lines
        .iter()
        .find_map(|line| line.split_once("// kernels-gpu entry "))?;
    let mut numbers = numbers.split_whitespace().map(|number| number.parse().ok());
    Some(Marker {
        id: numbers.next()??,
        block: numbers.next()??,
        min_blocks: numbers.next()??,
        layout: numbers.next()??,
        place: numbers.next()??,
        line: numbers.next().flatten().unwrap_or(0) as usize,
        target: *TARGETS.get(numbers.next().flatten().unwrap_or(0) as usize)?,
        cluster: numbers.next().flatten().unwrap_or(1),
    })
}

/// The functions and variables that `entry` needs, in their order in the module.
fn reachable<'a>(entry: &'a Item, items: &'a [Item]) -> Vec<&'a Item<'a>> {
    let mut unreached: HashMap<&str, Vec<usize>> = HashMap::new();
    for (index, item) in items
        .iter()
        .enumerate()
        .filter(|(_, item)| !item.is(".entry"))
        .filter(|(_, item)| ARRAYS.iter().all(|(name, _)| item.name != *name))
    {
        unreached.entry(item.name).or_default().push(index);
    }
    let (mut found, mut pending) = (Vec::new(), vec![entry]);
    while let Some(item) = pending.pop() {
        for word in item.lines.iter().flat_map(|line| words(line)) {
            for index in unreached.remove(word).unwrap_or_default() {
                found.push(index);
                pending.push(&items[index]);
            }
        }
    }
    found.sort_unstable();
    found.into_iter().map(|index| &items[index]).collect()
}

/// Strips an item, corrects its arithmetic, overlaps its gathers, and sends its traps to `handler`.
fn finish_function(item: &Item, handler: &str, target: Target) -> Vec<String> {
    let tidy = |line: &str| code(line).split_whitespace().collect::<Vec<_>>().join(" ");
    let mut lines: Vec<_> = (remainder::correct(&item.lines).0)
        .iter()
        .filter(|line| !target::lacks(target, line))
        .map(|line| fault::redirect(line).unwrap_or_else(|| narrow::wrapping(tidy(line))))
        .collect();
    lines.retain(|line| !line.is_empty() && !line.starts_with(".loc "));
    let mut lines = gather::overlap(lines);
    if item
        .lines
        .iter()
        .any(|line| fault::redirect(line).is_some())
    {
        lines.insert(lines.len() - 1, handler.to_owned());
        let opening = lines.iter().position(|line| line == "{");
        lines.insert(opening.unwrap_or_default() + 1, fault::KIND.to_owned());
    }
    lines
}

fn finish_entry(entry: &Item, marker: &Marker, helpers_trap: bool) -> Vec<String> {
    let handler = fault::handler("ld.param", &format!("{}_param_0", entry.name), marker.id);
    let mut lines = finish_function(entry, &handler, marker.target);
    let opening = lines
        .iter()
        .position(|line| line == "{")
        .unwrap_or_default();
    if helpers_trap {
        lines.insert(opening + 1, fault::publish_record(entry.name));
    }
    if marker.cluster > 1 {
        lines.insert(
            opening,
            format!(".reqnctapercluster {}, 1, 1", marker.cluster),
        );
    }
    if marker.min_blocks != 0 {
        lines.insert(opening, format!(".minnctapersm {}", marker.min_blocks));
    }
    if marker.block != 0 {
        lines.insert(opening, format!(".reqntid {}, 1, 1", marker.block));
    }
    lines
}

/// Names the tensor maps of the entry `name`, and aligns them to 64 bytes, which rustc cannot.
fn with_tensor_maps(mut body: String, name: &str) -> String {
    while let Some((_, rest)) = body.split_once(TENSOR_MAP) {
        let number = rest.split(';').next().unwrap_or_default();
        let parameter = format!("{name}_param_{number}");
        body = (body.replacen(&format!("{TENSOR_MAP}{number}"), &parameter, 1)).replace(
            &format!("8 .b8 {parameter}["),
            &format!("64 .b8 {parameter}["),
        );
    }
    body
}

/// Gives helpers, labels and stack frames names in the order of their first use.
fn renumber(body: &str, helpers: &[&Item]) -> String {
    let private: Vec<_> = helpers
        .iter()
        .filter(|item| !item.is(".extern"))
        .map(|item| item.name)
        .collect();
    let is_unstable = |word: &str| {
        ["$L__", "__local_depot", "prototype_"]
            .iter()
            .any(|prefix| word.starts_with(prefix))
            || private.contains(&word.split("_param_").next().unwrap_or(word))
    };
    let mut numbers = HashMap::new();
    let mut renumbered = String::with_capacity(body.len());
    for piece in body.split_inclusive(|character| !is_name_part(character)) {
        let word = piece.trim_end_matches(|character| !is_name_part(character));
        if is_unstable(word) {
            let next = numbers.len();
            renumbered += &format!(
                "$n{}{}",
                numbers.entry(word).or_insert(next),
                &piece[word.len()..]
            );
        } else {
            renumbered += piece;
        }
    }
    renumbered
}

#[cfg(test)]
mod tests {
    use super::*;

    const PTX: &str = "// made by hand
.version 7.0
.target sm_75
.address_size 64
.extern .func (.param .b32 func_retval0) sinf(.param .b32 x);
.global .align 1 .b8 table_9f3a[2] = {1, 2};
.func helper_77c1()
{
  mov.u64 %rd1, table_9f3a;
  trap;
}
.visible .entry first(.param .u64 first_param_0)
{
  // kernels-gpu entry 11 256 2 77 5
  mov.u32 %r1, kernels_gpu_shared;
$L__BB7_1:
  trap; // out of bounds
}
.visible .entry second(.param .u64 second_param_0)
{
  // kernels-gpu entry 22 0 0 88 7
  call helper_77c1, ();
}
";

    #[test]
    fn a_module_holds_one_entry_and_only_what_it_needs() {
        let modules = modules(PTX, "rustc 1", true).unwrap();
        let [Module { ptx: first, .. }, Module { ptx: second, .. }] = &modules[..] else {
            panic!("{modules:?}")
        };
        assert!(first.starts_with("// compiler: rustc 1\n// entry: 11 77 5\n.version 7.0\n"));
        assert!(first.contains(".reqntid 256, 1, 1\n.minnctapersm 2\n{"));
        assert!(
            first.contains(".extern .shared") && first.contains("$n0:\nmov.b32 %why,2;bra $fault;")
        );
        assert!(
            !first.contains("second") && !first.contains(".func") && !first.contains(fault::SLOT)
        );
        assert!(second.contains("$n0[2] = {1, 2};") && second.contains("call $n1, ();"));
        assert!(
            second.contains("%why,1;bra $fault;")
                && second.contains(&fault::publish_record("second"))
        );
    }

    #[test]
    fn each_module_is_for_the_target_of_its_kernel() {
        let ptx = PTX.replace("2 77 5", "2 77 5 9 3 2");
        let modules = modules(&ptx, "rustc 1", true).unwrap();
        for text in [
            "8.0\n.target sm_90a\n",
            ".align 1024",
            ".reqnctapercluster 2,",
        ] {
            assert!(modules[0].ptx.contains(text) && !modules[1].ptx.contains(text));
        }
    }

    #[test]
    fn a_helper_keeps_only_the_instructions_of_its_kernels_target() {
        let branches = "ampere; // needs sm_80\nhopper; // needs sm_90\nmov.u64 %rd1, table";
        for (target, kept) in [[false, false], [true, false], [true, true]]
            .iter()
            .enumerate()
        {
            let ptx = (PTX.replace("mov.u64 %rd1, table", branches))
                .replace("88 7", &format!("88 7 9 {target}"));
            let module = &modules(&ptx, "rustc 1", true).unwrap()[1].ptx;
            assert_eq!(
                &["ampere;", "hopper;"].map(|text| module.contains(text)),
                kept
            );
        }
    }

    #[test]
    fn an_inexact_remainder_is_named_with_its_kernel() {
        let ptx = PTX.replace("mov.u64 %rd1, table_9f3a", "cvt.rzi.f32.f32 %r2, %r1");
        let modules = modules(&ptx, "rustc 1", true).unwrap();
        assert!(modules[0].warnings.is_empty());
        assert!(modules[1].warnings[0].contains("`helper_77c1`, which the kernel `second` runs"));
    }

    #[test]
    fn a_call_to_a_missing_function_is_named() {
        let error = modules(
            &PTX.replace("call helper_77c1", "call sinf"),
            "rustc 1",
            true,
        )
        .unwrap_err();
        assert_eq!(
            error,
            "`second` calls `sinf`, which does not exist on a GPU"
        );
    }
}
