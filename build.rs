//! Sets `FALSUM_SOURCE` to a hash of the source, which tells `compare` whether another program ran a trial.

use std::hash::{DefaultHasher, Hasher};
use std::path::Path;
use std::{fs, io};

fn add(path: &Path, hasher: &mut DefaultHasher) -> io::Result<()> {
    if path.is_dir() {
        let mut paths = fs::read_dir(path)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
        paths.sort();
        paths.iter().try_for_each(|path| add(path, hasher))?;
    } else if path.is_file() && path.extension().is_some_and(|extension| extension == "rs") {
        hasher.write(&fs::read(path)?);
    }
    Ok(())
}

fn main() -> io::Result<()> {
    let mut hasher = DefaultHasher::new();
    for directory in ["src", "crates"] {
        add(Path::new(directory), &mut hasher)?;
        println!("cargo::rerun-if-changed={directory}");
    }
    println!("cargo::rustc-env=FALSUM_SOURCE={}", hasher.finish());
    Ok(())
}
