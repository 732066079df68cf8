//! Writes several rounds of a loop as one block with no branch.

use super::trace::{Condition, Function, Instruction, Loop, Step};
use crate::syntax::{is_name_part, words};
use std::collections::{BTreeMap, HashSet};

/// The rounds in a batch. With more, their registers leave room for too few threads.
const ROUNDS: usize = 4;

/// Each of the loop's registers, and the batch's own that holds its value.
type Names<'a> = BTreeMap<&'a str, String>;

/// An instruction whose results are registers of the batch's own.
struct Line {
    guard: Option<String>,
    opcode: String,
    results: String,
    sources: String,
}

struct Batch<'a> {
    function: &'a Function<'a>,
    declarations: Vec<String>,
    lines: Vec<Line>,
    names: Names<'a>,
    /// Whether the loop would have come this far.
    is_live: String,
    /// Whether it would have failed a check.
    has_failed: String,
}

/// The batch for the head of the loop `found`, given a label for its own start and one for the loop's
/// exit. `None` if the loop uses a register that the compiler has not declared, such as the clock.
pub fn write<'a>(
    function: &'a Function<'a>,
    found: &Loop<'a>,
    (start, exit): (&str, &str),
) -> Option<String> {
    let (mut batch, mut rounds) = (Batch::new(function), Vec::new());
    for _ in 0..ROUNDS {
        let is_run = batch.is_live.clone();
        found.steps.iter().try_for_each(|step| batch.run(step))?;
        rounds.push((is_run, batch.names.clone()));
        batch.require(found.repeats);
    }

    let (loads, rest) = batch.loads_and_rest();
    let mut lines = vec![format!("{start}:"), "{".into()];
    lines.extend(batch.declarations.iter().cloned());
    lines.extend(loads);
    // Without a branch here, ptxas saves registers by waiting for some loads before it starts others.
    lines.push(format!("@{} bra {start}_fails;", batch.has_failed));
    lines.extend(rest);
    lines.push(format!("@!{} bra {start}_ends;", batch.is_live));
    lines.extend(batch.commit("", &batch.names)?);
    lines.extend([format!("bra.uni {start};"), format!("{start}_ends:")]);
    for (is_run, names) in rounds {
        lines.extend(batch.commit(&format!("@{is_run} "), &names)?);
    }
    lines.push(format!("bra.uni {exit};\n{start}_fails:\n}}"));
    Some(lines.join("\n"))
}

impl<'a> Batch<'a> {
    fn new(function: &'a Function<'a>) -> Self {
        let mut batch = Self {
            function,
            declarations: Vec::new(),
            lines: Vec::new(),
            names: Names::new(),
            is_live: String::new(),
            has_failed: String::new(),
        };
        batch.is_live = batch.predicate("mov", &["-1"]);
        batch.has_failed = batch.predicate("mov", &["0"]);
        batch
    }

    fn run(&mut self, step: &Step<'a>) -> Option<()> {
        match step {
            // Past the loop's end it would divide by zero, which takes a slow path.
            Step::Compute(division) if division.opcode.starts_with("div") => {
                self.run_if_live(division)?
            }
            Step::Compute(instruction) => {
                let line = self.copy(instruction)?;
                self.lines.push(line);
            }
            Step::Load(load) => self.run_if_live(load)?,
            Step::Check(condition) => {
                let (was_live, had_failed) = (self.is_live.clone(), self.has_failed.clone());
                self.require(*condition);
                let fails = self.predicate("xor", &[&was_live, &self.is_live.clone()]);
                self.has_failed = self.predicate("or", &[&had_failed, &fails]);
            }
        }
        Some(())
    }

    fn run_if_live(&mut self, instruction: &Instruction<'a>) -> Option<()> {
        let (line, guard) = (self.copy(instruction)?, Some(self.is_live.clone()));
        // Otherwise ptxas would keep each result's old value alive, in case it gets no new one.
        for result in words(instruction.results) {
            let bits = self.function.type_of(result)?.replace(".f", ".b");
            self.push(format!("mov{bits}"), self.renamed(result), &["0"]);
        }
        self.lines.push(Line { guard, ..line });
        Some(())
    }

    /// The `instruction` on the latest values, with new registers for its results.
    fn copy(&mut self, instruction: &Instruction<'a>) -> Option<Line> {
        for register in words(instruction.sources).filter(|word| word.starts_with('%')) {
            self.function.type_of(register)?;
        }
        let sources = self.renamed(instruction.sources);
        for result in words(instruction.results) {
            let name = self.declare(self.function.type_of(result)?);
            self.names.insert(result, name);
        }
        Some(Line {
            guard: None,
            opcode: instruction.opcode.into(),
            results: self.renamed(instruction.results),
            sources,
        })
    }

    /// From here on, the batch is live only if the condition holds.
    fn require(&mut self, Condition(register, value): Condition) {
        let mut holds = self.renamed(register);
        if !value {
            holds = self.predicate("not", &[&holds]);
        }
        self.is_live = self.predicate("and", &[&self.is_live.clone(), &holds]);
    }

    /// The loads and checks with all that they need, and then the other lines.
    fn loads_and_rest(&self) -> (Vec<String>, Vec<String>) {
        let (mut loads, mut rest) = (Vec::new(), Vec::new());
        let mut needed = HashSet::from([&*self.has_failed]);
        for line in self.lines.iter().rev() {
            let (guard, results, sources) = (&line.guard, &line.results, &line.sources);
            let prefix = guard.as_ref().map(|guard| format!("@{guard} "));
            let text = format!(
                "{}{} {results}, {sources};",
                prefix.unwrap_or_default(),
                line.opcode
            );
            if line.opcode.starts_with("ld") || words(results).any(|word| needed.contains(word)) {
                needed.extend(words(results).chain(words(sources)).chain(guard.as_deref()));
                loads.insert(0, text);
            } else {
                rest.insert(0, text);
            }
        }
        (loads, rest)
    }

    /// The lines that give the loop's registers the values of these `names`, under a `guard`.
    fn commit(&self, guard: &str, names: &Names) -> Option<Vec<String>> {
        let line = |(register, name): (&&str, &String)| {
            let ty = self.function.type_of(register)?;
            Some(format!("{guard}mov{ty} {register}, {name};"))
        };
        names.iter().map(line).collect()
    }

    /// A new predicate, which is `operation` of the `operands`.
    fn predicate(&mut self, operation: &str, operands: &[&str]) -> String {
        let name = self.declare(".pred");
        self.push(format!("{operation}.pred"), name.clone(), operands);
        name
    }

    fn push(&mut self, opcode: String, results: String, sources: &[&str]) {
        self.lines.push(Line {
            guard: None,
            opcode,
            results,
            sources: sources.join(", "),
        });
    }

    fn declare(&mut self, ty: &str) -> String {
        let name = format!("%batch{}", self.declarations.len());
        self.declarations.push(format!(".reg {ty} {name};"));
        name
    }

    fn renamed(&self, operands: &str) -> String {
        let rename = |piece: &str| {
            let word = piece.trim_end_matches(|character| !is_name_part(character));
            let name = self.names.get(word).map_or(word, String::as_str);
            [name, &piece[word.len()..]].concat()
        };
        let pieces = operands.split_inclusive(|character| !is_name_part(character));
        pieces.map(rename).collect()
    }
}
