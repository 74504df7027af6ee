//! The data files in a folder, as Spark finds them.

use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;
use warpfold_core::{Error, Result};

use crate::errors::{at, file_error};
use crate::source::Stamp;

/// Links can make a folder contain itself.
const MOST_DEPTH: usize = 32;

pub(crate) struct Listed {
    pub path: PathBuf,
    pub stamp: Stamp,
    /// The names and values of the `key=value` folders above it, unescaped.
    pub partition: Vec<(String, String)>,
    depth: usize,
}

/// At least one file, in order of path. All have the same partition keys.
pub(crate) fn list(root: &Path) -> Result<Vec<Listed>> {
    let mut files = Vec::new();
    visit(root, &[], 0, &mut files)?;
    // Spark reads either the partitions or the folder's own files, and leaves empty ones out.
    let is_partitioned = files.iter().any(|file| !file.partition.is_empty());
    files.retain(|it| it.depth == 0 || (it.stamp.len > 0 && (it.depth > 1) == is_partitioned));
    let first = files.first().ok_or_else(|| {
        failed(root, "no data file is in this folder, or in key=value folders below it")
    })?;
    let keys =
        |file: &Listed| file.partition.iter().map(|it| it.0.to_lowercase()).collect::<Vec<_>>();
    if let Some(other) = files.iter().find(|file| keys(file) != keys(first)) {
        let (found, expected, first) = (keys(other), keys(first), first.path.display());
        let text = format!("it is partitioned by {found:?}, but {first} by {expected:?}");
        return Err(failed(&other.path, text));
    }
    if let Some(other) = files.iter().find(|file| table_of(root, file) != table_of(root, first)) {
        let text = format!("its partitions are not in the same folder as {}", first.path.display());
        return Err(failed(&other.path, text));
    }
    Ok(files)
}

/// The folders between the root and the file's first partition. Spark refuses a second such table,
/// which is often a copy.
fn table_of(root: &Path, file: &Listed) -> PathBuf {
    let below = file.path.iter().skip(root.iter().count()).take(file.depth.saturating_sub(1));
    below.take_while(|name| !name.to_string_lossy().contains('=')).collect()
}

fn failed(path: &Path, cause: impl ToString) -> Error {
    at(&path.display().to_string(), file_error(cause))
}

fn visit(
    path: &Path,
    above: &[(String, String)],
    depth: usize,
    files: &mut Vec<Listed>,
) -> Result<()> {
    let metadata = path.metadata().map_err(|cause| failed(path, cause))?;
    let mut partition = above.to_vec();
    if metadata.is_file() {
        files.push(Listed { path: path.into(), stamp: Stamp::of(&metadata), partition, depth });
        return Ok(());
    }
    if depth > MOST_DEPTH {
        return Err(failed(path, format!("folders nest more than {MOST_DEPTH} deep")));
    }
    let unescape = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    if let Some((key, value)) = name.split_once('=').filter(|it| depth > 0 && !it.0.is_empty()) {
        partition.push((unescape(key), unescape(value)));
    }
    let names = path.read_dir().and_then(|all| all.map(|it| Ok(it?.file_name())).collect());
    let mut names: Vec<_> = names.map_err(|cause| failed(path, cause))?;
    names.retain(|name| !is_hidden(&name.to_string_lossy()));
    names.sort();
    names.iter().try_for_each(|name| visit(&path.join(name), &partition, depth + 1, files))
}

fn is_hidden(name: &str) -> bool {
    (name.starts_with('_') && !name.contains('='))
        || name.starts_with('.')
        || name.ends_with("._COPYING_")
}
