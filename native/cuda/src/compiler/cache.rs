//! Compiled kernels on disk. The cache is disposable: nothing that goes wrong with it is an error.
//!
//! A file is a checksum of its key and cubin, then the cubin.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::{env, fs};

use sha2::{Digest, Sha256};

pub(super) struct DiskCache {
    /// `None` when the user has no cache folder.
    folder: Option<PathBuf>,
}

impl DiskCache {
    pub fn new(folder: Option<PathBuf>) -> Self {
        let user_cache = || {
            let chosen =
                env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
            chosen.or_else(|| Some(env::home_dir()?.join(".cache")))
        };
        Self { folder: folder.or_else(|| Some(user_cache()?.join("warpfold").join("kernels"))) }
    }

    pub fn read(&self, key: &[u8]) -> Option<Vec<u8>> {
        let mut stored = fs::read(self.folder.as_ref()?.join(file_name(key))).ok()?;
        let cubin = stored.split_off(Sha256::output_size().min(stored.len()));
        (stored == checksum(key, &cubin)).then_some(cubin)
    }

    pub fn write(&self, key: &[u8], cubin: &[u8]) {
        let Some(folder) = &self.folder else { return };
        if let Err(error) = store(folder, key, cubin) {
            log::info!("a kernel could not be cached in {}: {error}", folder.display());
        }
    }
}

/// Renames a finished file into place, so that other processes never see half of one.
fn store(folder: &Path, key: &[u8], cubin: &[u8]) -> io::Result<()> {
    let mut builder = fs::DirBuilder::new();
    // What is in here runs on the device, so it is no one else's to change.
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(&checksum(key, cubin))?;
    file.write_all(cubin)?;
    file.persist(folder.join(file_name(key)))?;
    Ok(())
}

fn checksum(key: &[u8], cubin: &[u8]) -> Vec<u8> {
    Sha256::new_with_prefix(key).chain_update(cubin).finalize().to_vec()
}

fn file_name(key: &[u8]) -> String {
    key.iter().map(|byte| format!("{byte:02x}")).chain([".kernel".to_owned()]).collect()
}
