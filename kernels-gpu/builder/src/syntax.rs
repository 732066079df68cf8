//! Just enough of PTX's syntax to take a module apart.

/// A function, variable or declaration at the top level of a module.
pub struct Item<'a> {
    pub name: &'a str,
    pub lines: Vec<&'a str>,
}

pub struct Module<'a> {
    /// The `.version`, `.target` and `.address_size` lines.
    pub header: Vec<&'a str>,
    pub items: Vec<Item<'a>>,
}

/// A line without its comment and its outer white space.
pub fn code(line: &str) -> &str {
    line.split("//").next().unwrap_or_default().trim()
}

pub fn is_name_part(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '_' | '$' | '%' | '.')
}

/// The names, directives and numbers in a line.
pub fn words(line: &str) -> impl Iterator<Item = &str> {
    code(line)
        .split(|character| !is_name_part(character))
        .filter(|word| !word.is_empty())
}

pub fn parse(ptx: &str) -> Module<'_> {
    let mut module = Module {
        header: Vec::new(),
        items: Vec::new(),
    };
    let (mut lines, mut depth) = (Vec::new(), 0);
    for line in ptx.lines() {
        let text = code(line);
        if lines.is_empty() {
            match words(line).next() {
                None | Some(".file" | ".pragma") => continue,
                Some(".version" | ".target" | ".address_size") => {
                    module.header.push(text);
                    continue;
                }
                Some(_) => {}
            }
        }
        lines.push(line);
        depth += text.matches('{').count();
        depth -= text.matches('}').count();
        if depth == 0 && text.ends_with([';', '}']) {
            let lines = std::mem::take(&mut lines);
            module.items.push(Item {
                name: declared_name(&lines),
                lines,
            });
        }
    }
    module
}

/// The first name that is no directive, number or return value.
fn declared_name<'a>(lines: &[&'a str]) -> &'a str {
    let is_name = |word: &&str| {
        !word.starts_with(|first: char| first == '.' || first.is_ascii_digit())
            && !word.starts_with("func_retval")
    };
    lines
        .iter()
        .flat_map(|line| words(line))
        .find(is_name)
        .unwrap_or_default()
}

impl Item<'_> {
    /// Whether `directive` is on the item's first line.
    pub fn is(&self, directive: &str) -> bool {
        words(self.lines[0]).any(|word| word == directive)
    }
}
