//! Compiled kernels on disk. The cache is disposable: nothing that goes wrong with it is an error.
//!
//! A file is a checksum of its key and cubin, then the cubin. Its time of modification is that of
//! its last use.

use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{env, fs};

use sha2::{Digest, Sha256};

const MOST_BYTES: u64 = 256 << 20;
const EXTENSION: &str = ".kernel";

pub(super) struct DiskCache {
    /// `None` when the user has no cache folder.
    folder: Option<PathBuf>,
    most_bytes: u64,
}

impl DiskCache {
    pub fn new(folder: Option<PathBuf>) -> Self {
        let user_cache = || {
            let chosen =
                env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
            chosen.or_else(|| Some(env::home_dir()?.join(".cache")))
        };
        let folder = folder.or_else(|| Some(user_cache()?.join("warpfold").join("kernels")));
        Self { folder, most_bytes: MOST_BYTES }
    }

    pub fn read(&self, key: &[u8]) -> Option<Vec<u8>> {
        let (mut file, mut stored) =
            (fs::File::open(self.folder.as_ref()?.join(file_name(key))).ok()?, Vec::new());
        file.read_to_end(&mut stored).ok()?;
        // A cache that cannot be written can still be read.
        let _ = file.set_modified(SystemTime::now());
        let cubin = stored.split_off(Sha256::output_size().min(stored.len()));
        (stored == checksum(key, &cubin)).then_some(cubin)
    }

    pub fn write(&self, key: &[u8], cubin: &[u8]) {
        let Some(folder) = &self.folder else { return };
        if let Err(error) = store(folder, key, cubin).and_then(|()| evict(folder, self.most_bytes))
        {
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
    // Named as an entry is, so that one which a crash leaves behind is evicted too.
    let mut file = tempfile::NamedTempFile::with_prefix_in(file_name(key), folder)?;
    file.write_all(&checksum(key, cubin))?;
    file.write_all(cubin)?;
    file.persist(folder.join(file_name(key)))?;
    Ok(())
}

/// Keeps the entries that were used last. Other processes may be doing the same, and the folder may
/// hold files that are not ours.
fn evict(folder: &Path, most_bytes: u64) -> io::Result<()> {
    let describe = |file: fs::DirEntry| {
        let name = file.file_name().into_string().ok()?;
        let (key, _) = name.split_once(EXTENSION)?;
        let is_ours = key.len() == 2 * Sha256::output_size()
            && key.bytes().all(|byte| byte.is_ascii_hexdigit());
        let metadata = file.metadata().ok().filter(|_| is_ours)?;
        Some((metadata.modified().ok()?, metadata.len(), name))
    };
    let mut entries: Vec<_> = fs::read_dir(folder)?.flatten().filter_map(describe).collect();
    entries.sort_unstable();
    let mut total = 0;
    for (_, bytes, name) in entries.into_iter().rev() {
        total += bytes;
        if total > most_bytes {
            let _ = fs::remove_file(folder.join(name));
        }
    }
    Ok(())
}

fn checksum(key: &[u8], cubin: &[u8]) -> Vec<u8> {
    Sha256::new_with_prefix(key).chain_update(cubin).finalize().to_vec()
}

fn file_name(key: &[u8]) -> String {
    key.iter().map(|byte| format!("{byte:02x}")).chain([EXTENSION.to_owned()]).collect()
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    const CUBIN: [u8; 968] = [7; 968];

    /// With room for three entries.
    fn cache(folder: &Path) -> DiskCache {
        DiskCache { most_bytes: 3000, ..DiskCache::new(Some(folder.into())) }
    }

    fn make_old(path: PathBuf, second: u8) {
        let time = SystemTime::UNIX_EPOCH + Duration::from_secs(second.into());
        fs::File::open(path).unwrap().set_modified(time).unwrap();
    }

    #[test]
    fn the_entry_that_was_used_longest_ago_makes_room() {
        let folder = tempfile::tempdir().unwrap();
        let cache = cache(folder.path());
        for key in [1, 2, 3] {
            cache.write(&[key; 32], &CUBIN);
            make_old(folder.path().join(file_name(&[key; 32])), key);
        }
        cache.read(&[1; 32]).unwrap();
        cache.write(&[4; 32], &CUBIN);
        assert_eq!(
            [1, 2, 3, 4].map(|key| cache.read(&[key; 32]).is_some()),
            [true, false, true, true]
        );
    }

    #[test]
    fn a_half_written_entry_is_evicted_and_the_files_of_others_are_not() {
        let folder = tempfile::tempdir().unwrap();
        let names =
            [file_name(&[1; 32]) + "aB3dE6", "linux.kernel".into(), "z".repeat(64) + EXTENSION];
        let paths = names.map(|name| folder.path().join(name));
        for path in &paths {
            fs::write(path, [0; 5000]).unwrap();
            make_old(path.clone(), 1);
        }
        cache(folder.path()).write(&[2; 32], &CUBIN);
        assert_eq!(paths.map(|path| path.exists()), [false, true, true]);
        assert!(cache(folder.path()).read(&[2; 32]).is_some());
    }
}
