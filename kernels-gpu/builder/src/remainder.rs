//! Makes float `%` exact.
//!
//! LLVM compiles it to `x - trunc(x / y) * y`, which is wrong once the quotient is rounded. Nothing
//! else in `core` truncates a float, and nothing else is fused, so outside inline PTX a fused
//! multiply-add of a truncated value is a remainder. Its other two operands are `±y` and `x`.

use crate::syntax::code;

/// An instruction on floats.
struct Instruction<'a> {
    name: &'a str,
    ty: &'a str,
    operands: Vec<&'a str>,
}

fn instruction(line: &str) -> Option<Instruction<'_>> {
    let (opcode, operands) = code(line)
        .strip_suffix(';')?
        .split_once(char::is_whitespace)?;
    let (name, ty) = opcode
        .rsplit_once('.')
        .filter(|(_, ty)| matches!(*ty, "f32" | "f64"))?;
    let operands = operands.split(',').map(str::trim).collect();
    Some(Instruction { name, ty, operands })
}

/// A function's lines with its remainders made exact, and whether one is left that is not.
pub fn correct<'a>(lines: &[&'a str]) -> (Vec<String>, bool) {
    // Registers that hold a truncated value, and those of them that have not met their remainder.
    let (mut truncated, mut pending) = (Vec::<(&str, &str)>::new(), Vec::new());
    let (mut magnitudes, mut quotients, mut inexact) = (Vec::new(), Vec::new(), false);
    let (mut corrected, mut is_inline) = (Vec::new(), false);
    let (mut remainders, mut infinity_tests) = (Vec::new(), Vec::new());
    // Registers that hold another's value, but for its sign.
    let mut resigned = Vec::<(&str, &str)>::new();
    for &line in lines {
        is_inline |= line.contains("// begin inline asm");
        is_inline &= !line.contains("// end inline asm");
        corrected.push(line.to_owned());
        let Some(Instruction { name, ty, operands }) = instruction(line).filter(|_| !is_inline)
        else {
            continue;
        };
        let origin = |operand: &str| {
            let known = truncated.iter().find(|(register, _)| *register == operand);
            known.map(|&(_, origin)| origin)
        };
        let unsigned = |resigned: &[(&'a str, &'a str)], operand: &'a str| {
            let known = resigned.iter().find(|(register, _)| *register == operand);
            known.map_or(operand, |&(_, source)| source)
        };
        if let ("abs" | "neg", &[result, value]) = (name, &operands[..]) {
            resigned.push((result, unsigned(&resigned, value)));
        }
        match (name, &operands[..]) {
            ("cvt.rzi.f32" | "cvt.rzi.f64", &[result, _]) => {
                truncated.push((result, result));
                pending.push(result);
            }
            ("neg", &[result, value]) => truncated.extend(origin(value).map(|from| (result, from))),
            ("fma.rn", &[result, a, b, x]) => {
                if let Some((from, y)) = origin(a).zip(Some(b)).or(origin(b).zip(Some(a))) {
                    pending.retain(|register| *register != from);
                    remainders.push((result, x, unsigned(&resigned, y)));
                    corrected.pop();
                    corrected.extend(exact(ty, result, x, y).lines().map(str::to_owned));
                }
            }
            // LLVM gives `x` for an infinite divisor, even if `x` is infinite too.
            ("testp.infinite", &[test, value])
            | ("setp.eq", &[test, value, "0f7F800000" | "0d7FF0000000000000"]) => {
                infinity_tests.push((test, unsigned(&resigned, value)));
            }
            ("selp", &[result, x, remainder, test])
                if (infinity_tests.iter()).any(|&(known, y)| {
                    known == test && remainders.contains(&(remainder, x, y))
                }) =>
            {
                corrected.pop();
                corrected.push(format!("mov.{ty} {result}, {remainder};"));
            }
            // A divisor of ±1 needs no product, and is exact.
            ("sub.rn" | "add.rn", &[_, a, b]) => {
                pending.retain(|&register| ![origin(a), origin(b)].contains(&Some(register)));
            }
            // libnvvm's form is `|x| - floor(|x| / |y|) * |y|`, rounded twice.
            ("abs", &[result, _]) => magnitudes.push(result),
            ("div.rn", &[result, a, b]) if magnitudes.contains(&a) || magnitudes.contains(&b) => {
                quotients.push(result);
            }
            ("cvt.rmi.f32" | "cvt.rmi.f64", &[_, value]) => inexact |= quotients.contains(&value),
            _ => {}
        }
    }
    (corrected, inexact || !pending.is_empty())
}

/// Long division, 20 bits at a time. Each quotient is right or one too large, so every step is exact.
fn exact(ty: &str, result: &str, x: &str, y: &str) -> String {
    let [zero, step, infinity, nan] =
        [0.0, (1 << 20) as f32, f32::INFINITY, f32::NAN].map(|value| match ty {
            "f32" => format!("0f{:08X}", value.to_bits()),
            _ => format!("0d{:016X}", f64::from(value).to_bits()),
        });
    format!(
        "{{ .reg .{ty} dividend, rest, divisor, scaled, value; .reg .pred test;
mov.{ty} dividend, {x};
mov.{ty} divisor, {y};
abs.{ty} rest, dividend;
abs.{ty} divisor, divisor;
setp.lt.{ty} test, rest, {infinity};
setp.gt.and.{ty} test, divisor, {zero}, test;
selp.{ty} rest, rest, {nan}, test;
$divide:
setp.ltu.{ty} test, rest, divisor;
@test bra $divided;
mov.{ty} value, divisor;
$scale:
mov.{ty} scaled, value;
mul.rn.{ty} value, scaled, {step};
setp.le.{ty} test, value, rest;
@test bra $scale;
div.rn.{ty} value, rest, scaled;
cvt.rzi.{ty}.{ty} value, value;
neg.{ty} value, value;
fma.rn.{ty} rest, value, scaled, rest;
setp.lt.{ty} test, rest, {zero};
@test add.rn.{ty} rest, rest, scaled;
bra $divide;
$divided:
copysign.{ty} {result}, dividend, rest; }}"
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    fn corrected(ptx: &str) -> (String, bool) {
        let (lines, inexact) = correct(&ptx.lines().collect::<Vec<_>>());
        (lines.join("\n"), inexact)
    }

    #[test]
    fn a_remainder_is_replaced_by_long_division() {
        let start = "div.rn.f32 %r3, %r1, %r2;\ncvt.rzi.f32.f32 %r4, %r3;\nneg.f32 %r5, %r4;\n";
        for fma in [
            "fma.rn.f32 \t%r6, %r5, %r2, %r1;",
            "fma.rn.f32 %r6, %r2, %r4, %r1;",
        ] {
            let expected = format!("{start}{}", exact("f32", "%r6", "%r1", "%r2"));
            assert_eq!(corrected(&format!("{start}{fma}")), (expected, false));
        }
    }

    #[test]
    fn only_the_choice_that_belongs_to_a_remainder_is_dropped() {
        let start = "cvt.rzi.f32.f32 %r4, %r3;\nfma.rn.f32 %r6, %r4, %r2, %r1;\nabs.f32 %r7, %r2;";
        for (test, is_dropped) in [
            ("testp.infinite.f32 %p1, %r2;", true),
            ("setp.eq.f32 %p1, %r7, 0f7F800000;", true),
            ("testp.infinite.f32 %p1, %r9;", false),
        ] {
            let (ptx, _) = corrected(&format!("{start}\n{test}\nselp.f32 %r8, %r1, %r6, %p1;"));
            assert_eq!(ptx.ends_with("mov.f32 %r8, %r6;"), is_dropped, "{test}");
        }
    }

    #[test]
    fn inline_ptx_and_a_divisor_of_one_stay() {
        for ptx in [
            "// begin inline asm\ncvt.rzi.f64.f64 %rd2, %rd1;\nfma.rn.f64 %rd3, %rd2, %rd1, %rd1;",
            "cvt.rzi.f32.f32 %r2, %r1;\nsub.rn.f32 %r3, %r1, %r2;",
        ] {
            assert_eq!(corrected(ptx), (ptx.to_owned(), false));
        }
    }

    #[test]
    fn an_unknown_form_is_reported() {
        assert!(corrected("cvt.rzi.f32.f32 %r2, %r1;\nmul.f32 %r3, %r2, %r9;").1);
        assert!(
            corrected("abs.f32 %f4, %f1;\ndiv.rn.f32 %f5, %f4, %f3;\ncvt.rmi.f32.f32 %f6, %f5;").1
        );
    }
}
