//! Makes negation wrap in 16 bits.
//!
//! ptxas leaves the result of `neg.s16` and `abs.s16` in 32 bits, so `i16::MIN` comes out as 32768.

/// `line`, by way of 32 bits if it is such an instruction.
pub fn wrapping(line: String) -> String {
    let widened = line.strip_suffix(';').and_then(|instruction| {
        let (name, operands) = instruction.split_once(".s16 ")?;
        let (result, value) = operands
            .split_once(", ")
            .filter(|_| matches!(name, "neg" | "abs"))?;
        Some(format!(
            "{{ .reg .b32 wide; cvt.s32.s16 wide, {value}; {name}.s32 wide, wide; \
             cvt.u16.u32 {result}, wide; }}"
        ))
    });
    widened.unwrap_or(line)
}

#[cfg(test)]
mod tests {
    use super::wrapping;

    #[test]
    fn only_a_narrow_negation_changes() {
        let widened = wrapping("abs.s16 %rs2, %rs1;".into());
        assert!(widened.contains("wide, %rs1; abs.s32") && widened.contains("u32 %rs2, wide"));
        for line in ["neg.s32 %r2, %r1;", "cvt.s32.s16 %r2, %rs1;"] {
            assert_eq!(wrapping(line.into()), line);
        }
    }
}
