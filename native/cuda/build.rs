//! Embeds every file under `kernels/`, by its path from there.

use std::fmt::Write;
use std::path::Path;
use std::{env, fs};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let root = Path::new(&env::var("CARGO_MANIFEST_DIR")?).join("../../kernels");
    println!("cargo::rerun-if-changed={}", root.display());
    let mut files = Vec::new();
    for family in fs::read_dir(&root)? {
        let family = family?;
        for file in fs::read_dir(family.path())? {
            let file = file?;
            files.push((
                format!("{}/{}", family.file_name().display(), file.file_name().display()),
                file.path(),
            ));
        }
    }
    files.sort();
    let mut list = String::from("&[\n");
    for (name, path) in files {
        writeln!(list, "({name:?}, include_str!({path:?})),")?;
    }
    fs::write(Path::new(&env::var("OUT_DIR")?).join("kernels.rs"), list + "]")?;
    Ok(())
}
