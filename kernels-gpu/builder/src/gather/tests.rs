//! Runs loops before and after the change, on an interpreter of the few instructions that they use.

use super::overlap;
use crate::syntax::words;
use std::collections::HashMap;

const REGISTERS: &str = ".reg .pred %p<9>;\n.reg .b64 %rd<20>;";
const FAULTS: &str = "$L__bad:\nmov.b32 %why,1;bra $fault;\n$L__worse:\nmov.b32 %why,2;bra $fault;";

/// Folds `%rd2` entries from `%rd1` on into `%rd3`. An entry is a place below 40 of a factor.
const TESTED_LAST: &str = "$L__head:
ld.b64 %rd4, [%rd1];
setp.lt.u64 %p1, %rd4, 40;
@%p1 bra $L__good;
bra.uni $L__bad;
$L__good:
ld.b64 %rd5, [%rd4];
mul.lo.s64 %rd3, %rd3, %rd5;
add.s64 %rd3, %rd3, %rd4;
add.s64 %rd1, %rd1, 1;
add.s64 %rd2, %rd2, -1;
setp.lt.u64 %p2, 0, %rd2;
@%p2 bra $L__head;
ret;";

/// The same with the test first, pairs for entries, a check of their own place and a division.
const TESTED_FIRST: &str = "bra.uni $L__test;
$L__body:
setp.lt.u64 %p3, %rd1, 60;
@!%p3 bra $L__worse;
ld.v2.b64 {%rd6, %rd7}, [%rd1];
mov.b64{%rd8, %rd4}, {%rd7, %rd6};
setp.lt.u64 %p1, 39, %rd4;
@%p1 bra $L__bad;
ld.b64 %rd5, [%rd4];
mul.lo.s64 %rd3, %rd3, %rd5;
div.u64 %rd9, 1000, %rd8;
add.s64 %rd3, %rd3, %rd9;
add.s64 %rd1, %rd1, 2;
add.s64 %rd2, %rd2, -1;
$L__test:
setp.lt.u64 %p2, %rd2, 1;
@%p2 bra $L__done;
bra.uni $L__body;
$L__done:
ret;";

fn function(body: &str) -> Vec<String> {
    let text = [REGISTERS, body, FAULTS].join("\n");
    text.lines().map(str::to_owned).collect()
}

/// The line that ends a run, the function's own registers then, and the addresses that it loaded.
type Outcome = (String, Vec<Option<u64>>, Vec<u64>);

fn run(function: &[String], memory: &[u64], (first, len): (u64, u64)) -> Outcome {
    let lines = Vec::from_iter(function.iter().flat_map(|line| line.lines()));
    let mut registers = HashMap::from([("%rd1", first), ("%rd2", len), ("%rd3", 1)]);
    let (mut next, mut loaded) = (0, Vec::new());
    loop {
        let mut line = lines[next];
        next += 1;
        if let Some((guard, rest)) = line.strip_prefix('@').and_then(|it| it.split_once(' ')) {
            if (registers[guard.trim_start_matches('!')] != 0) == guard.starts_with('!') {
                continue;
            }
            line = rest;
        }
        if line == "ret;" || line.contains("%why") {
            let own = (1..20).map(|number| registers.get(&*format!("%rd{number}")).copied());
            return (line.into(), own.collect(), loaded);
        }
        let parts = line.split([' ', ',', ';', '[', ']', '{', '}']);
        let parts = Vec::from_iter(parts.filter(|part| !part.is_empty()));
        let value =
            |word: &str| (word.parse::<i64>()).map_or_else(|_| registers[word], |n| n as u64);
        let results = match parts[..] {
            [] | [_] | [".reg", ..] => vec![],
            ["bra" | "bra.uni", label] => {
                let is_target = |line: &&str| line.strip_suffix(':') == Some(label);
                next = lines.iter().position(is_target).unwrap();
                vec![]
            }
            ["ld.b64" | "ld.v2.b64", ref results @ .., address] => {
                loaded.push(value(address));
                memory[value(address) as usize..][..results.len()].to_vec()
            }
            ["mov.pred", _, a] => vec![value(a) & 1],
            ["mov.b64", _, a] => vec![value(a)],
            ["mov.b64", _, _, a, b] => vec![value(a), value(b)],
            ["not.pred", _, a] => vec![value(a) ^ 1],
            ["and.pred", _, a, b] => vec![value(a) & value(b)],
            ["or.pred", _, a, b] => vec![value(a) | value(b)],
            ["xor.pred", _, a, b] => vec![value(a) ^ value(b)],
            ["add.s64", _, a, b] => vec![value(a).wrapping_add(value(b))],
            ["mul.lo.s64", _, a, b] => vec![value(a).wrapping_mul(value(b))],
            ["div.u64", _, a, b] => vec![value(a) / value(b)],
            ["setp.lt.u64", _, a, b] => vec![u64::from(value(a) < value(b))],
            _ => panic!("cannot run `{line}`"),
        };
        registers.extend(words(line).skip(1).zip(results));
    }
}

#[test]
fn a_batch_gives_the_same_values_and_faults_and_loads_nothing_more() {
    let mut ends = Vec::new();
    for body in [TESTED_LAST, TESTED_FIRST] {
        let (before, after) = (function(body), overlap(function(body)));
        assert_eq!(after.concat().matches("_fails:").count(), 1);
        for (bad, first, len) in (0..13 * 5 * 11).map(|n| (n % 13, n / 13 % 5, n / 65 + 1)) {
            let mut memory = Vec::from_iter((0..70).map(|place| (7 * place + 3) % 39 + 1));
            memory[40 + bad as usize] = 1000;
            let entries = (40 + first * first, len);
            let (mut expected, mut found) = (
                run(&before, &memory, entries),
                run(&after, &memory, entries),
            );
            // A batch that meets a failure is run again.
            if expected.0 != "ret;" {
                for loaded in [&mut expected.2, &mut found.2] {
                    loaded.sort_unstable();
                    loaded.dedup();
                }
            }
            assert_eq!(found, expected, "{entries:?}, with {bad} bad");
            ends.push(found.0);
        }
    }
    ends.sort();
    ends.dedup();
    assert_eq!(ends.len(), 3, "the cases reach the exit and both faults");
}

#[test]
fn other_loops_stay_as_they_are() {
    let (load, check) = ("ld.b64 %rd5, [%rd4];", "bra.uni $L__bad;");
    let long = [load; 40].join("\n");
    for (old, new) in [
        (load, "ld.b64 %rd5, [%rd1+8];"),
        (load, "ld.volatile.b64 %rd5, [%rd4];"),
        (load, "ld.b64 %rd5, [%rd4];\nst.b64 [%rd4], %rd3;"),
        (load, "ld.b64 %rd5, [%rd4];\n@%p1 mov.b64 %rd5, 0;"),
        (load, "ld.b64 undeclared, [%rd4];"),
        (load, "ld.b64 %rd5, [%rd4];\nadd.cc.u64 %rd3, %rd3, %rd5;"),
        (load, "ld.b64 %rd5, [%rd4];\nmov.u64 %rd6, %clock64;"),
        (load, &long),
        (check, "ret;"),
        ("$L__head", "inline"),
    ] {
        let lines = function(&TESTED_LAST.replace(old, new));
        assert_eq!(overlap(lines.clone()), lines, "{new}");
    }
}

#[test]
fn a_loop_that_leaves_into_another_enters_its_batch() {
    let second = TESTED_LAST
        .replace("$L__head", "$L__next")
        .replace("$L__good", "$L__fine");
    let text = overlap(function(&TESTED_LAST.replace("ret;", &second))).join("\n");
    assert!(text.contains("$L__past0:\n$L__batch1:"), "{text}");
}
