//! Ships one copy of the modules that differ only in their entry, as those for `i32` and `u32` do.

use std::{fs, io, path::Path};

/// The file beside the PTX with a line for each module that is left out: its file's stem, that of
/// its twin, and its own `// entry:` line.
const LIST: &str = "twins.txt";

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

/// Removes each module in `shipped` that can be made from another, and lists it.
pub fn pack(shipped: &Path) -> io::Result<()> {
    let (mut kept, mut list) = (Vec::<(usize, String, String)>::new(), String::new());
    for (stem, ptx) in modules(shipped)? {
        let (lines, header) = (ptx.lines().count(), ptx.lines().nth(1).unwrap_or_default());
        let is_twin = |(known_lines, known_stem, known): &&(usize, String, String)| {
            *known_lines == lines
                && renamed((known_stem, known), &stem, header).is_some_and(|made| made == ptx)
        };
        match kept.iter().find(is_twin) {
            Some((_, twin, _)) => {
                list += &format!("{stem} {twin} {header}\n");
                fs::remove_file(shipped.join(stem + ".ptx"))?;
            }
            None => kept.push((lines, stem, ptx)),
        }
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
                let ptx = renamed((of, &twin), stem, header).ok_or(io::ErrorKind::InvalidData)?;
                fs::write(whole.join(format!("{stem}.ptx")), ptx)?;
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
            ("min_i32", 13, "min"),
        ] {
            let ptx = format!(
                "// compiler\n// entry: {id} 7\n.entry {name}\n{code};\nmov %fault3, {id};\n"
            );
            fs::write(shipped.join(format!("{name}.ptx")), ptx)?;
        }
        let all = modules(&shipped)?;
        pack(&shipped)?;
        assert_eq!(modules(&shipped)?, [all[0].clone(), all[2].clone()]);
        unpack(&shipped, &root.join("whole"))?;
        assert_eq!(modules(&root.join("whole"))?, all);
        fs::remove_dir_all(root)
    }
}
