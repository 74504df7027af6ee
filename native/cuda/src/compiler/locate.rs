//! Finding an NVRTC that suits the driver and the device.

use std::env;
use std::error::Error as _;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use warpfold_core::{Error, Result};

use super::nvrtc::Nvrtc;
use crate::driver::Version;

const FILE_NAMES: [&str; 3] = ["libnvrtc.so.13", "libnvrtc.so.12", "libnvrtc.so"];

/// Where a toolkit, a conda environment and a Python environment keep NVRTC, below their root.
const FOLDERS: [&str; 7] = [
    "lib64",
    "lib",
    "targets/*/lib",
    "lib*/python3*/*-packages/nvidia/cu1*/lib",
    "lib*/python3*/*-packages/nvidia/cuda_nvrtc/lib",
    "lib/python3/dist-packages/nvidia/*/lib",
    "envs/*/lib",
];

pub(super) fn find(setting: Option<&Path>, driver: Version, architecture: u32) -> Result<Nvrtc> {
    let candidates: Box<dyn Iterator<Item = PathBuf>> = match setting {
        Some(folder) if folder.is_dir() => Box::new(libraries_in(folder.into())),
        Some(file) => Box::new([file.into()].into_iter()),
        None => {
            let installed =
                install_roots(|name| env::var_os(name)).into_iter().flat_map(libraries_below);
            Box::new(FILE_NAMES.into_iter().map(PathBuf::from).chain(installed))
        }
    };
    let mut refused = String::new();
    for path in candidates {
        let why = match Nvrtc::open(&path) {
            Ok(nvrtc) => match objection(nvrtc.version, &nvrtc.architectures, driver, architecture)
            {
                Some(why) => why,
                None => {
                    log::debug!("using NVRTC {} at {}", nvrtc.version, path.display());
                    return Ok(nvrtc);
                }
            },
            // A bare name that the system does not have is no news.
            Err(_) if setting.is_none() && !path.is_absolute() => continue,
            Err(error) => error.source().map_or(error.to_string(), ToString::to_string),
        };
        refused += &format!(" ({}: {why})", path.display());
    }
    let searched = match setting {
        Some(path) => format!("at warpfold.nvrtc, {}", path.display()),
        None => "on the system path, under CUDA_HOME, or in a pip or conda install".into(),
    };
    let package =
        if driver.major == 12 { "nvidia-cuda-nvrtc-cu12" } else { "'nvidia-cuda-nvrtc>=13,<14'" };
    Err(Error::GpuUnavailable(format!(
        "no usable NVRTC was found {searched}{refused}; install it with `pip install {package}`, \
         or set warpfold.nvrtc to the library"
    )))
}

fn objection(
    nvrtc: Version,
    targets: &[i32],
    driver: Version,
    architecture: u32,
) -> Option<String> {
    if nvrtc.major < 12 {
        Some(format!("version {nvrtc} is older than 12.0"))
    } else if nvrtc.major > driver.major {
        Some(format!("version {nvrtc} needs a newer driver than this one for CUDA {driver}"))
    } else if !targets.contains(&(architecture as i32)) {
        Some(format!("version {nvrtc} cannot compile for sm_{architecture}"))
    } else {
        None
    }
}

/// In order of preference. An environment whose `bin` is on the `PATH` counts as active.
fn install_roots(variable: impl Fn(&str) -> Option<OsString>) -> Vec<PathBuf> {
    let named = ["CUDA_HOME", "CUDA_PATH", "VIRTUAL_ENV", "CONDA_PREFIX"];
    let mut roots: Vec<PathBuf> =
        named.into_iter().filter_map(&variable).map(PathBuf::from).collect();
    roots.push("/usr/local/cuda".into());
    for bin in env::split_paths(&variable("PATH").unwrap_or_default()) {
        roots.extend(bin.parent().map(PathBuf::from));
        // pyenv's shims stand for the interpreters beside them.
        if bin.ends_with("shims") {
            roots.extend(matches(&bin, "../versions/*"));
        }
    }
    roots.extend(variable("HOME").map(|home| Path::new(&home).join(".local")));
    roots.extend(["/usr/local", "/usr", "/opt/conda"].map(PathBuf::from));
    let mut seen = std::collections::HashSet::new();
    roots.retain(|root| root.is_absolute() && seen.insert(root.clone()));
    roots
}

fn libraries_below(root: PathBuf) -> impl Iterator<Item = PathBuf> {
    FOLDERS.into_iter().flat_map(move |pattern| matches(&root, pattern)).flat_map(libraries_in)
}

fn libraries_in(folder: PathBuf) -> impl Iterator<Item = PathBuf> {
    FILE_NAMES.into_iter().map(move |name| folder.join(name)).filter(|path| path.is_file())
}

fn matches(root: &Path, pattern: &str) -> Vec<PathBuf> {
    let pattern = format!("{}/{pattern}", glob::Pattern::escape(&root.to_string_lossy()));
    glob::glob(&pattern).into_iter().flatten().flatten().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const CUDA_12: Version = Version { major: 12, minor: 4 };
    const CUDA_13: Version = Version { major: 13, minor: 0 };

    #[test]
    fn finds_the_layouts_of_toolkits_pip_and_conda() {
        let installs = [
            ("CUDA_HOME", "", "lib64/libnvrtc.so"),
            ("CONDA_PREFIX", "", "targets/x86_64-linux/lib/libnvrtc.so.12"),
            ("VIRTUAL_ENV", "", "lib/python3.12/site-packages/nvidia/cu13/lib/libnvrtc.so.13"),
            ("PATH", "bin", "lib/python3.9/dist-packages/nvidia/cuda_nvrtc/lib/libnvrtc.so.12"),
            ("HOME", "", ".local/lib/python3.11/site-packages/nvidia/cu13/lib/libnvrtc.so.13"),
        ];
        for (variable, value, library) in installs {
            let root = tempfile::Builder::new().prefix("odd [name]").tempdir().unwrap();
            let library = root.path().join(library);
            std::fs::create_dir_all(library.parent().unwrap()).unwrap();
            std::fs::write(&library, "").unwrap();
            let roots =
                install_roots(|name| (name == variable).then(|| root.path().join(value).into()));
            assert!(
                roots.into_iter().flat_map(libraries_below).any(|found| found == library),
                "{variable}"
            );
        }
    }

    #[test]
    fn a_missing_library_is_reported_with_the_command_that_suits_the_driver() {
        let empty = tempfile::tempdir().unwrap();
        let message = |driver| find(Some(empty.path()), driver, 90).err().unwrap().to_string();
        assert!(message(CUDA_12).contains("`pip install nvidia-cuda-nvrtc-cu12`"));
        assert!(message(CUDA_13).contains("`pip install 'nvidia-cuda-nvrtc>=13,<14'`"));
    }

    #[test]
    fn a_library_must_suit_the_driver_and_the_device() {
        assert_eq!(objection(CUDA_12, &[80, 90], CUDA_13, 90), None);
        assert!(objection(CUDA_13, &[80, 90], CUDA_12, 90).unwrap().contains("newer driver"));
        assert!(objection(CUDA_12, &[80, 90], CUDA_13, 100).unwrap().contains("sm_100"));
    }
}
