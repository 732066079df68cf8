//! Finds the loops that only load, compute and check, and have one path.

use crate::syntax::{is_name_part, words};
use std::collections::{BTreeSet, HashMap};

/// A longer round has work enough to hide its waits, and its copies would take many registers.
const MAX_STEPS: usize = 32;

/// Enough to end a search in an empty endless loop.
const MAX_JUMPS: usize = 32;

/// The instructions that cannot fail, and have no effect but their result unless they set the carry.
const PURE: [&str; 24] = [
    "abs", "add", "and", "bfe", "bfi", "cvt", "div", "fma", "mad", "max", "min", "mov", "mul",
    "neg", "not", "or", "prmt", "rem", "selp", "setp", "shl", "shr", "sub", "xor",
];

/// A predicate register, and the value that it must have.
#[derive(Clone, Copy)]
pub struct Condition<'a>(pub &'a str, pub bool);

pub struct Instruction<'a> {
    pub opcode: &'a str,
    pub results: &'a str,
    pub sources: &'a str,
}

pub enum Step<'a> {
    Compute(Instruction<'a>),
    /// A plain load from a slice.
    Load(Instruction<'a>),
    /// The thread fails unless this holds.
    Check(Condition<'a>),
}

pub struct Loop<'a> {
    /// The line of its first instruction.
    pub head: usize,
    pub steps: Vec<Step<'a>>,
    /// Whether another round follows.
    pub repeats: Condition<'a>,
    /// The line of the first instruction after it.
    pub exit: usize,
}

pub struct Function<'a> {
    lines: &'a [String],
    labels: HashMap<&'a str, usize>,
}

impl<'a> Function<'a> {
    pub fn new(lines: &'a [String]) -> Self {
        let labels = (lines.iter().enumerate())
            .filter_map(|(index, line)| Some((label(line)?, index)))
            .collect();
        Self { lines, labels }
    }

    /// The loops, in the order of their heads.
    pub fn loops(&self) -> impl Iterator<Item = Loop<'a>> {
        let heads = self.labels.values().filter_map(|&line| self.next(line));
        BTreeSet::from_iter(heads)
            .into_iter()
            .filter_map(|head| self.trace(head))
    }

    /// The type with which `register` is declared, as `.b64` is for `%rd7` by `.reg .b64 %rd<9>;`.
    pub fn type_of(&self, register: &str) -> Option<&'a str> {
        let family = register.trim_end_matches(|last: char| last.is_ascii_digit());
        self.lines.iter().find_map(|line| {
            let (ty, names) = line.strip_prefix(".reg ")?.split_once(' ')?;
            (names.split_once('<')?.0 == family).then_some(ty)
        })
    }

    fn trace(&self, head: usize) -> Option<Loop<'a>> {
        let (mut steps, mut line) = (Vec::new(), head);
        while steps.len() < MAX_STEPS {
            let following = self.next(line + 1)?;
            let Some((Condition(register, value), target)) = self.branch(line) else {
                steps.push(step(&self.lines[line])?);
                line = following;
                continue;
            };
            let ways = [(value, target, following), (!value, following, target)];
            if let Some(&(value, onward, _)) = ways.iter().find(|way| self.is_fault(way.2)) {
                steps.push(Step::Check(Condition(register, value)));
                line = onward;
                continue;
            }
            let (value, _, exit) = ways.into_iter().find(|way| way.1 == head)?;
            let repeats = Condition(register, value);
            return Some(Loop {
                head,
                steps,
                repeats,
                exit,
            });
        }
        None
    }

    /// The first instruction that runs from `line` on, past labels and unconditional branches.
    fn next(&self, mut line: usize) -> Option<usize> {
        for _ in 0..MAX_JUMPS {
            let text = self.lines.get(line)?;
            line = match target(text) {
                Some(name) => *self.labels.get(name)?,
                None if label(text).is_some() => line + 1,
                None => return Some(line),
            };
        }
        None
    }

    /// When the conditional branch in `line` is taken, and the instruction that it leads to.
    fn branch(&self, line: usize) -> Option<(Condition<'a>, usize)> {
        let (guard, rest) = self.lines[line].strip_prefix('@')?.split_once(' ')?;
        let condition = Condition(guard.trim_start_matches('!'), !guard.starts_with('!'));
        Some((condition, self.next(*self.labels.get(target(rest)?)?)?))
    }

    fn is_fault(&self, line: usize) -> bool {
        self.lines[line].starts_with("mov.b32 %why,")
    }
}

impl Loop<'_> {
    /// Whether a round has a check, and a load whose address comes from another of its loads.
    /// The compiler overlaps the rounds of a loop with no check by itself.
    pub fn gathers(&self) -> bool {
        let (mut loaded, mut is_checked, mut gathers) = (Vec::new(), false, false);
        for step in &self.steps {
            let (Step::Compute(instruction) | Step::Load(instruction)) = step else {
                is_checked = true;
                continue;
            };
            let is_load = matches!(step, Step::Load(_));
            let uses_loaded = words(instruction.sources).any(|word| loaded.contains(&word));
            gathers |= is_load && uses_loaded;
            if is_load || uses_loaded {
                loaded.extend(words(instruction.results));
            }
        }
        is_checked && gathers
    }
}

/// The name of a label of the compiler's own. Those of inline PTX need not be unique.
fn label(line: &str) -> Option<&str> {
    line.strip_suffix(':')
        .filter(|name| name.starts_with("$L__"))
}

/// The label of an unconditional branch.
fn target(line: &str) -> Option<&str> {
    let (opcode, name) = line.strip_suffix(';')?.split_once(' ')?;
    matches!(opcode, "bra" | "bra.uni").then_some(name)
}

/// The instruction in `line`, if that is one which a batch can hold.
fn step(line: &str) -> Option<Step<'_>> {
    let text = line.strip_suffix(';').filter(|text| !text.contains(';'))?;
    let (opcode, operands) = text.split_at(text.find(|character| !is_name_part(character))?);
    let operands = operands.trim_start();
    let comma = match operands.starts_with('{') {
        true => operands.find("},")? + 1,
        false => operands.find(',')?,
    };
    let instruction = Instruction {
        opcode,
        results: &operands[..comma],
        sources: operands[comma + 1..].trim_start(),
    };
    match opcode.split('.').collect::<Vec<_>>()[..] {
        // Generic and unordered. The hardware layer's loads name a state space.
        ["ld", _] | ["ld", "v2" | "v4", _] => Some(Step::Load(instruction)),
        [name, ref rest @ ..] if PURE.contains(&name) && !rest.contains(&"cc") => {
            Some(Step::Compute(instruction))
        }
        _ => None,
    }
}
