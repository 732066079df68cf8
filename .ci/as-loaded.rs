//! `as-loaded MAJOR MINOR FOLDER MODULE...` writes each module as a Hopper GPU gets it from a
//! driver of that CUDA version.

#[path = "../host/src/backend/gpu/rewrite.rs"]
mod rewrite;

use std::{env, error::Error, fs, path::Path};

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<_> = env::args().collect();
    let driver = (arguments[1].parse()?, arguments[2].parse()?);
    for path in arguments[4..].iter().map(Path::new) {
        let ptx = fs::read_to_string(path)?;
        let early = rewrite::for_early_start(&rewrite::for_driver(&ptx, driver));
        let target = Path::new(&arguments[3]).join(path.file_name().ok_or("not a file")?);
        fs::write(target, early.ok_or("a module cannot start early")?)?;
    }
    Ok(())
}
