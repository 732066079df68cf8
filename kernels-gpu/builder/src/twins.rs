//! Ships one copy of the modules that differ only in their entry, as those for `i32` and `u32` do, or
//! in a few lines besides. This file needs only `std`, so that CI can unpack them too.

use std::{fs, io, path::Path};

/// The file beside the PTX with a line for each module that is left out: its file's stem, that of
/// its twin, and its own `// entry:` line.
const LIST: &str = "twins.txt";
/// That of a file with the lines in which a module differs from its twin, each after its index.
pub const PATCH_EXTENSION: &str = "lines";

/// The module of the entry in the file `stem` that has this `header`, made from that of its twin.
fn renamed((twin_stem, twin): (&str, &str), stem: &str, header: &str) -> Option<String> {
    let name = |stem: &str| stem.split('.').next().map(str::to_owned);
    let id = |header: &str| header.split(' ').nth(2).map(|id| format!("{id};"));
    let twin_header = twin.lines().nth(1)?;
    let ptx = twin
        .replacen(twin_header, header, 1)
        .replace(&name(twin_stem)?, &name(stem)?);
    Some(ptx.replace(&id(twin_header)?, &id(header)?))
}

/// The stem and the text of each module in `directory`.
pub fn modules(directory: &Path) -> io::Result<Vec<(String, String)>> {
    let mut modules = Vec::new();
    for file in fs::read_dir(directory)? {
        let path = file?.path();
        if let Some(stem) = path
            .file_name()
            .and_then(|name| name.to_str()?.strip_suffix(".ptx"))
        {
            modules.push((stem.to_owned(), fs::read_to_string(&path)?));
        }
    }
    modules.sort();
    Ok(modules)
}

/// The lines of `ptx` that are not those of `made`, if that saves most of its text.
fn patch(made: &str, ptx: &str) -> Option<String> {
    let mut patch = String::new();
    for (index, (made, own)) in made.lines().zip(ptx.lines()).enumerate() {
        if made != own {
            patch += &format!("{index} {own}\n");
        }
        if patch.len() > ptx.len() / 3 {
            return None;
        }
    }
    (patched(made, &patch)? == ptx).then_some(patch)
}

fn patched(made: &str, patch: &str) -> Option<String> {
    let mut lines: Vec<_> = made.lines().collect();
    for (index, line) in patch.lines().filter_map(|line| line.split_once(' ')) {
        *lines.get_mut(index.parse::<usize>().ok()?)? = line;
    }
    Some(lines.join("\n") + "\n")
}

/// Removes each module in `shipped` that can be made from another, and lists it.
pub fn pack(shipped: &Path) -> io::Result<()> {
    let (mut kept, mut list) = (Vec::<(usize, String, String)>::new(), String::new());
    for (stem, ptx) in modules(shipped)? {
        let (lines, header) = (ptx.lines().count(), ptx.lines().nth(1).unwrap_or_default());
        let twins =
            (kept.iter().filter(|known| known.0 == lines)).filter_map(|(_, twin, known)| {
                Some((twin, patch(&renamed((twin, known), &stem, header)?, &ptx)?))
            });
        let Some((twin, patch)) = twins.min_by_key(|(_, patch)| patch.len()) else {
            kept.push((lines, stem, ptx));
            continue;
        };
        list += &format!("{stem} {twin} {header}\n");
        if !patch.is_empty() {
            fs::write(shipped.join(format!("{stem}.{PATCH_EXTENSION}")), patch)?;
        }
        fs::remove_file(shipped.join(stem + ".ptx"))?;
    }
    fs::write(shipped.join(LIST), list)
}

/// Writes every module to `whole`, with those that `shipped` leaves out.
pub fn unpack(shipped: &Path, whole: &Path) -> io::Result<()> {
    let list = fs::read_to_string(shipped.join(LIST)).unwrap_or_default();
    fs::create_dir_all(whole)?;
    for (twin_stem, twin) in modules(shipped)? {
        for line in list.lines() {
            if let [stem, of, header] = line.splitn(3, ' ').collect::<Vec<_>>()[..]
                && of == twin_stem
            {
                let made = renamed((of, &twin), stem, header);
                let ptx =
                    match fs::read_to_string(shipped.join(format!("{stem}.{PATCH_EXTENSION}"))) {
                        Ok(patch) => made.and_then(|made| patched(&made, &patch)),
                        Err(error) if error.kind() == io::ErrorKind::NotFound => made,
                        Err(error) => return Err(error),
                    };
                fs::write(
                    whole.join(format!("{stem}.ptx")),
                    ptx.ok_or(io::ErrorKind::InvalidData)?,
                )?;
            }
        }
        fs::write(whole.join(twin_stem + ".ptx"), twin)?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn twins_are_left_out_and_come_back_the_same() -> io::Result<()> {
        let root = std::env::temp_dir().join(format!("kernels-gpu-twins-{}", std::process::id()));
        let shipped = root.join("shipped");
        fs::create_dir_all(&shipped)?;
        for (name, id, code) in [
            ("add_i32", 11, "add"),
            ("add_u32", 12, "add"),
            ("div_i32", 13, &"div".repeat(20)),
            ("min_i32", 14, "min"),
        ] {
            let ptx = format!(
                "// compiler\n// entry: {id} 7\n.entry {name}\n{code};\nmov %fault3, {id};\n"
            );
            fs::write(shipped.join(format!("{name}.ptx")), ptx)?;
        }
        let all = modules(&shipped)?;
        pack(&shipped)?;
        assert_eq!(modules(&shipped)?, [all[0].clone(), all[2].clone()]);
        assert_eq!(
            fs::read_to_string(shipped.join("min_i32.lines"))?,
            "3 min;\n"
        );
        unpack(&shipped, &root.join("whole"))?;
        assert_eq!(modules(&root.join("whole"))?, all);
        fs::remove_dir_all(root)
    }
}
