//! Overlaps the loads of a short loop that gathers, such as a row of a sparse matrix times a vector.
//!
//! No compiler moves a load above a bounds check, so such a loop waits for one entry after another.
//! This puts a batch of several rounds before it, with predicates in place of branches. A batch
//! loads only what the loop would, and does the same arithmetic in the same order. It works in
//! registers of its own, so if a check fails it changes nothing, and the loop goes on to the fault.

mod batch;
#[cfg(test)]
mod tests;
mod trace;

use trace::Function;

/// A function's finished `lines`, with a batch at the head of each loop that gathers.
pub fn overlap(mut lines: Vec<String>) -> Vec<String> {
    let function = Function::new(&lines);
    let mut additions = Vec::new();
    for (number, found) in function.loops().filter(|it| it.gathers()).enumerate() {
        let (head, exit) = (format!("$L__batch{number}"), format!("$L__past{number}"));
        if let Some(batch) = batch::write(&function, &found, (&head, &exit)) {
            // Where one loop leaves into another, the label comes first, so that each has one entry.
            additions.extend([(found.exit, 0, format!("{exit}:")), (found.head, 1, batch)]);
        }
    }
    additions.sort();
    for (index, _, text) in additions.into_iter().rev() {
        lines.insert(index, text);
    }
    lines
}
