//! Runs a test in a process of its own, whose CUDA driver is `stand_in.c`.

use std::ffi::{CStr, c_char, c_int};
use std::path::PathBuf;
use std::process::Command;

use libloading::Library;
use warpfold::{BackendChoice, Engine, Settings};

use crate::child::this_program;

const FOLDER: &str = "WARPFOLD_TEST_STAND_IN";
const FILE: &str = "libcuda.so.1";
/// Not 0, with which a child that ran no test would exit too.
const CHILD_PASSED: i32 = 42;

pub const OUT_OF_MEMORY: i32 = 2;

pub struct StandIn {
    folder: PathBuf,
    library: Library,
}

/// Runs the calling test again in a child, once for each case.
pub fn for_each_case<T>(cases: &[T], test: impl Fn(&StandIn, &T)) {
    if let Some(folder) = std::env::var_os(FOLDER).map(PathBuf::from) {
        // SAFETY: the parent has just built this library.
        let library = unsafe { Library::new(FILE) }.unwrap();
        let case: usize = std::env::var("CASE").unwrap().parse().unwrap();
        test(&StandIn { folder, library }, &cases[case]);
        std::process::exit(CHILD_PASSED);
    }
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/driver/stand_in.c");
    // A cross-compiling Cargo names its target's compiler.
    let compiler = std::env::var(format!("CC_{}_unknown_linux_gnu", std::env::consts::ARCH));
    let mut build = Command::new(compiler.as_deref().unwrap_or("cc"));
    build.args(["-shared", "-fPIC", source, "-o"]).arg(folder.path().join(FILE));
    assert!(build.status().unwrap().success(), "the stand-in did not build");
    for case in 0..cases.len() {
        let mut child = this_program();
        child.args(["--exact", "--nocapture", std::thread::current().name().unwrap()]);
        child.env(FOLDER, folder.path()).env("LD_LIBRARY_PATH", folder.path());
        let output = child.env("CASE", case.to_string()).output().unwrap();
        let errors = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(CHILD_PASSED), "case {case}: {errors}");
    }
}

pub fn with_stand_in(test: impl Fn(&StandIn)) {
    for_each_case(&[()], |driver, ()| test(driver));
}

impl StandIn {
    pub fn settings(&self) -> Settings {
        Settings {
            backend: BackendChoice::Gpu,
            nvrtc: Some(self.folder.join(FILE)),
            cache_dir: Some(self.folder.join(std::process::id().to_string())),
            // With more, programs are compiled before they are met, which would blur their counts.
            threads: Some(1),
            ..Settings::default()
        }
    }

    pub fn engine(&self) -> Engine {
        Engine::new(&self.settings()).unwrap()
    }

    /// The next calls of a function return this status.
    pub fn fail(&self, function: &CStr, status: i32, times: i32) {
        type Fail = unsafe extern "C" fn(*const c_char, c_int, c_int);
        // SAFETY: the signature is that in `stand_in.c`, which copies the name.
        unsafe {
            self.library.get::<Fail>("stand_in_fail").unwrap()(function.as_ptr(), status, times)
        }
    }

    /// The functions that were called since this was.
    pub fn take_calls(&self) -> Vec<String> {
        type Take = unsafe extern "C" fn(*mut u8);
        let mut text = vec![0; 1 << 16];
        // SAFETY: the signature is that in `stand_in.c`, which writes at most this many bytes.
        unsafe { self.library.get::<Take>("stand_in_take_calls").unwrap()(text.as_mut_ptr()) };
        let text = CStr::from_bytes_until_nul(&text).unwrap().to_str().unwrap();
        text.split_whitespace().map(String::from).collect()
    }
}
