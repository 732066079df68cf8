//! `as-loaded unpack FOLDER` writes every shipped module whole.
//!
//! `as-loaded MAJOR MINOR FOLDER MODULE...` writes each module as a Hopper GPU gets it from a
//! driver of that CUDA version.
#![allow(dead_code)]

#[path = "../kernels-gpu/builder/src/early.rs"]
mod early;
#[path = "../host/src/backend/gpu/rewrite.rs"]
mod rewrite;
#[path = "../kernels-gpu/builder/src/target.rs"]
mod target;
#[path = "../kernels-gpu/builder/src/twins.rs"]
mod twins;

use std::{env, error::Error, fs, path::Path};

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<_> = env::args().collect();
    if arguments[1] == "unpack" {
        return Ok(twins::unpack(
            "kernels-gpu/ptx".as_ref(),
            arguments[2].as_ref(),
        )?);
    }
    let driver = (arguments[1].parse()?, arguments[2].parse()?);
    for path in arguments[4..].iter().map(Path::new) {
        let early = early::form(&fs::read_to_string(path)?).ok_or("a module cannot start early")?;
        let target = Path::new(&arguments[3]).join(path.file_name().ok_or("not a file")?);
        fs::write(target, &*rewrite::for_driver(&early, driver))?;
    }
    Ok(())
}
