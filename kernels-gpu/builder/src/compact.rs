//! Shortens the text of a module by a sixth, and leaves its meaning alone.

use crate::syntax::is_name_part;

/// The names that are followed by a number or by a count of registers, and their short forms.
const NUMBERED: [(&str, &str); 5] = [
    ("%rd", "d"),
    ("%rs", "h"),
    ("%r", "r"),
    ("%p", "p"),
    ("%fault", "e"),
];
const PLAIN: [(&str, &str); 3] = [
    ("%fault_record", "$record"),
    ("%fault_test", "$test"),
    ("%why", "$why"),
];

/// The module of the entry `name`, with no spaces between operands, and with short names for its
/// registers and parameters unless it has such a name already.
pub fn compact(ptx: &str, name: &str) -> String {
    let ptx = "%[{-0123456789".chars().fold(ptx.to_owned(), |ptx, start| {
        ptx.replace(&format!(", {start}"), &format!(",{start}"))
    });
    let ptx = ptx.replace(";bra $fault;\nexit;\n", ";bra $fault;\n");
    let parameter = format!("{name}_param_");
    let numbered = [&NUMBERED[..], &[(&parameter, "$p")]].concat();
    let mut short = String::with_capacity(ptx.len());
    for piece in ptx.split_inclusive(|character| !is_name_part(character)) {
        let word = piece.trim_end_matches(|character| !is_name_part(character));
        let stem = word.trim_end_matches(|character: char| character.is_ascii_digit());
        let names = match stem.len() < word.len() || piece.ends_with('<') {
            true => &numbered[..],
            false => &PLAIN[..],
        };
        match names
            .iter()
            .find(|names| names.0 == stem || names.1 == stem)
        {
            Some((long, new)) if *long == stem => short.extend([new, &piece[stem.len()..]]),
            Some(_) => return ptx,
            None => short += piece,
        }
    }
    short
}

#[cfg(test)]
mod tests {
    use super::compact;

    #[test]
    fn names_are_shortened_unless_one_is_taken() {
        let ptx = ".reg .b64 %rd<3>;\n@%p1 ld.param.b64 %rd2, [k_param_1+8];\nmov.b32 %r1, %tid.x;";
        assert_eq!(
            compact(ptx, "k"),
            ".reg .b64 d<3>;\n@p1 ld.param.b64 d2,[$p1+8];\nmov.b32 r1,%tid.x;"
        );
        let taken = "{ .reg .b32 r1; mov.b32 r1,%r1; }";
        assert_eq!(compact(taken, "k"), taken);
    }
}
