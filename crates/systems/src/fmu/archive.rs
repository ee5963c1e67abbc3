//! The FMU as a zip file: validation and extraction.

use std::collections::BTreeSet;
use std::env::{self, consts};
use std::fs::{self, File};
use std::io::{self, BufReader, Read};
use std::path::{Path, PathBuf};

use falsum_stl::error::{Error, Result};
use zip::ZipArchive;

use super::description::{FmiVersion, ModelDescription};
use super::error::ArchiveError;
use super::unpack_directory::UnpackDirectory;

const MAX_UNPACKED_BYTES: u128 = 4 << 30;
const MAX_FILES: usize = 100_000;
const MAX_DESCRIPTION_BYTES: u64 = 256 << 20;

type ZipFile = ZipArchive<BufReader<File>>;

/// Reads the description of the FMU at `path`, and checks that this machine can run it. No code is loaded.
pub fn read_description(path: &Path) -> Result<ModelDescription> {
    Ok(Archive::open(path)?.description)
}

/// An FMU within the size limits, with a binary for this machine and no entry whose path leads outside it.
pub(super) struct Archive {
    path: PathBuf,
    zip: ZipFile,
    description: ModelDescription,
}

/// An FMU whose files exist until this is dropped.
pub(super) struct UnpackedFmu {
    pub description: ModelDescription,
    pub binary_path: PathBuf,
    pub resource_directory: PathBuf,
    _directory: UnpackDirectory,
}

impl Archive {
    pub fn open(path: &Path) -> Result<Self> {
        let file = File::open(path).map_err(Error::io(path))?;
        Self::from_file(path, file).map_err(|error| Error::file(path, error))
    }

    fn from_file(path: &Path, file: File) -> Result<Self, ArchiveError> {
        let mut zip = ZipArchive::new(BufReader::new(file)).map_err(ArchiveError::NotZip)?;
        validate_entries(&mut zip)?;
        let description = parse_description(&mut zip)?;
        let binary_path = get_binary_path(&description);
        if zip.index_for_name(&binary_path).is_none() {
            return Err(ArchiveError::MissingBinary { binary_path, platforms: list_platforms(&mut zip)? });
        }
        Ok(Self { path: path.into(), zip, description })
    }

    pub fn unpack(mut self) -> Result<UnpackedFmu> {
        let directory = UnpackDirectory::create().map_err(Error::io(env::temp_dir()))?;
        let root = directory.get_content_path();
        for entry_index in 0..self.zip.len() {
            extract_entry(&mut self.zip, entry_index, &root).map_err(|source| {
                Error::file(&self.path, ArchiveError::Unpack { directory: env::temp_dir(), source })
            })?;
        }
        Ok(UnpackedFmu {
            binary_path: root.join(get_binary_path(&self.description)),
            resource_directory: root.join("resources"),
            description: self.description,
            _directory: directory,
        })
    }
}

fn validate_entries(zip: &mut ZipFile) -> Result<(), ArchiveError> {
    if zip.len() > MAX_FILES {
        return Err(ArchiveError::TooManyFiles { file_count: zip.len(), max_files: MAX_FILES });
    }
    let mut byte_count = 0;
    for entry_index in 0..zip.len() {
        let entry = zip.by_index_raw(entry_index)?;
        let name = entry.name()?;
        if entry.enclosed_name().is_none() || name.starts_with(['/', '\\']) {
            return Err(ArchiveError::EscapingEntry { name: name.into() });
        }
        byte_count += u128::from(entry.size());
    }
    if byte_count > MAX_UNPACKED_BYTES {
        return Err(ArchiveError::TooLarge { byte_count, max_bytes: MAX_UNPACKED_BYTES });
    }
    Ok(())
}

fn parse_description(zip: &mut ZipFile) -> Result<ModelDescription, ArchiveError> {
    let entry = zip.by_name("modelDescription.xml").map_err(ArchiveError::MissingDescription)?;
    let mut xml = Vec::new();
    if entry.take(MAX_DESCRIPTION_BYTES + 1).read_to_end(&mut xml)? as u64 > MAX_DESCRIPTION_BYTES {
        return Err(ArchiveError::DescriptionTooLarge { max_bytes: MAX_DESCRIPTION_BYTES });
    }
    Ok(ModelDescription::parse(&String::from_utf8_lossy(&xml))?)
}

/// The names of the directories under `binaries`, sorted.
fn list_platforms(zip: &mut ZipFile) -> Result<Vec<String>, ArchiveError> {
    let mut platforms = BTreeSet::new();
    for entry_index in 0..zip.len() {
        let entry = zip.by_index_raw(entry_index)?;
        if let Some((platform, _)) =
            entry.name()?.strip_prefix("binaries/").and_then(|rest| rest.split_once('/'))
        {
            platforms.insert(platform.to_owned());
        }
    }
    Ok(platforms.into_iter().collect())
}

/// The path at which the standard puts the shared library for this machine.
fn get_binary_path(description: &ModelDescription) -> String {
    let os = if consts::OS == "macos" { "darwin" } else { consts::OS };
    let platform = match description.version {
        FmiVersion::Two => format!("{}{}", if os == "windows" { "win" } else { os }, usize::BITS),
        FmiVersion::Three => format!("{}-{os}", consts::ARCH),
    };
    format!("binaries/{platform}/{}{}", description.model_identifier, consts::DLL_SUFFIX)
}

/// Creates only directories and regular files, never a link, and writes no more bytes than the entry declares.
fn extract_entry(zip: &mut ZipFile, entry_index: usize, root: &Path) -> io::Result<()> {
    let mut entry = zip.by_index(entry_index)?;
    let path = root.join(entry.enclosed_name().ok_or(io::ErrorKind::InvalidFilename)?);
    if entry.is_dir() {
        return fs::create_dir_all(path);
    }
    fs::create_dir_all(path.parent().unwrap_or(root))?;
    let mut options = File::options();
    // An FMU may start a program that it contains.
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o700);
    let mut file = options.write(true).create_new(true).open(path)?;
    let declared_size = entry.size();
    if io::copy(&mut (&mut entry).take(declared_size + 1), &mut file)? > declared_size {
        let message =
            format!("`{}` is larger than its declared size of {declared_size} bytes", entry.name()?);
        return Err(io::Error::other(message));
    }
    Ok(())
}
