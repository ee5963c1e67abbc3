//! Finds the files that a system and its fixed inputs consist of. A change to one is a change to the system.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{env, fs};

use indexmap::IndexSet;

use super::definition::{InputDefinition, Section, SystemDefinition, SystemKind};
use crate::error::Result;

/// Scripts load other scripts and models by their file stems.
const SCRIPT_EXTENSIONS: &[&str] = &["py", "m", "jl", "sh", "R"];
const MODEL_EXTENSIONS: &[&str] = &["slx", "mdl", "mo", "fmu"];

/// The maximum number of files, and the maximum size of each, that are scanned for references.
const MAX_SCANNED_FILES: usize = 2_000;
const MAX_SCRIPT_BYTES: u64 = 4 << 20;

/// Each of `arguments`, and its value if it has the form `--model=car.slx`.
pub fn split_arguments(arguments: &[String]) -> impl Iterator<Item = &str> {
    arguments.iter().flat_map(|argument| [argument, argument.rsplit('=').next().unwrap_or(argument)])
}

pub fn is_script_or_model(path: &Path) -> bool {
    has_extension(path, SCRIPT_EXTENSIONS) || has_extension(path, MODEL_EXTENSIONS)
}

fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|extension| extensions.iter().any(|known| extension == *known))
}

/// The paths, relative to `directory`, of the files of `system` and `inputs`.
pub fn list_files(
    system: &SystemDefinition,
    inputs: &Section<InputDefinition>,
    directory: &Path,
) -> Result<Vec<String>> {
    let command_line = match &system.kind {
        SystemKind::Command { command_line, .. } => command_line.as_slice(),
        _ => &[],
    };
    let mut paths: IndexSet<String> = split_arguments(command_line)
        .filter(|argument| directory.join(argument).is_file())
        .map(String::from)
        .collect();
    for path in system.files.iter().flatten() {
        if !directory.join(&path.value).is_file() {
            return Err(path.create_error(format!("there is no such file in {}", directory.display())));
        }
        paths.insert(path.value.clone());
    }
    add_referenced_files(&mut paths, &command_line.join(" "), directory);
    paths.extend(match &system.kind {
        // With no script to run, the program is the model.
        SystemKind::Command { process, .. } if paths.is_empty() && process.launchers.is_empty() => {
            find_program(&command_line[0], directory)
        }
        SystemKind::Fmu { path, .. } | SystemKind::Lstm { path } => Some(path.clone()),
        SystemKind::Model(reference) => Some(reference.path.value.clone()),
        _ => None,
    });
    paths.extend(inputs.values().filter_map(|input| input.value.get_file_path()).cloned());
    Ok(paths.into_iter().collect())
}

/// The path of `program` on `PATH`, for a command that runs in `directory`.
fn find_program(program: &str, directory: &Path) -> Option<String> {
    let search_path = env::var_os("PATH").unwrap_or_default();
    let mut candidates = env::split_paths(&search_path).map(|entry| directory.join(entry).join(program));
    candidates.find(|path| path.is_file())?.into_os_string().into_string().ok()
}

/// Adds the scripts and models that `command` or a script in `paths` refers to, as `import plant` does to `plant.py`.
fn add_referenced_files(paths: &mut IndexSet<String>, command: &str, directory: &Path) {
    let mut index =
        SourceFileIndex { directory, indexed_directories: IndexSet::new(), by_stem: BTreeMap::new() };
    index.add_directory(Path::new(""));
    index.move_referenced_files(command, paths);
    // `paths` grows while it is scanned.
    for path_index in 0..MAX_SCANNED_FILES {
        let Some(path) = paths.get_index(path_index).map(Path::new) else { break };
        let full_path = directory.join(path);
        if has_extension(path, SCRIPT_EXTENSIONS)
            && fs::metadata(&full_path).is_ok_and(|metadata| metadata.len() <= MAX_SCRIPT_BYTES)
        {
            index.add_parent_directory(path);
            let script = fs::read(full_path).unwrap_or_default();
            index.move_referenced_files(&String::from_utf8_lossy(&script), paths);
        }
    }
}

/// The scripts, models and Python packages in the directories indexed so far that nothing has referred to yet.
struct SourceFileIndex<'a> {
    /// The base of all paths.
    directory: &'a Path,
    indexed_directories: IndexSet<PathBuf>,
    by_stem: BTreeMap<String, Vec<String>>,
}

impl SourceFileIndex<'_> {
    fn add_directory(&mut self, subdirectory: &Path) {
        if !self.indexed_directories.insert(subdirectory.into()) {
            return;
        }
        for entry in fs::read_dir(self.directory.join(subdirectory).join(".")).into_iter().flatten().flatten()
        {
            let path = subdirectory.join(entry.file_name());
            let source_path = if is_script_or_model(&path) { path.clone() } else { path.join("__init__.py") };
            if let Some(stem) = path.file_stem().and_then(|stem| stem.to_str())
                && let Some(source_path) = source_path.to_str()
                && self.directory.join(source_path).is_file()
            {
                self.by_stem.entry(stem.into()).or_default().push(source_path.into());
            }
        }
    }

    fn add_parent_directory(&mut self, path: &Path) {
        self.add_directory(path.parent().unwrap_or(Path::new("")));
    }

    /// Moves each file whose stem is an identifier in `text` from the index to `paths`.
    fn move_referenced_files(&mut self, text: &str, paths: &mut IndexSet<String>) {
        for identifier in text.split(|character: char| !character.is_alphanumeric() && character != '_') {
            for path in self.by_stem.remove(identifier).unwrap_or_default() {
                // In `import package.module`, the next identifier is found inside the package.
                self.add_parent_directory(Path::new(&path));
                paths.insert(path);
            }
        }
    }
}
