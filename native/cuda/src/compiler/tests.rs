//! These need NVRTC, and no GPU.

use std::fs;
use std::path::Path;

use warpfold_core::Error;

use super::*;
use crate::{arrange, expr, groupby, scan, segments, sort, statistics, window};

fn compiler(cache_dir: &Path, architecture: u32) -> Compiler {
    let nvrtc = std::env::var_os("WARPFOLD_NVRTC").map(Into::into);
    let options =
        CudaOptions { nvrtc, cache_dir: Some(cache_dir.into()), ..CudaOptions::default() };
    Compiler::new(&options, Version { major: 13, minor: 0 }, architecture).unwrap()
}

fn every_source() -> Vec<String> {
    use Fixed::*;
    let fixed = [
        Columns, Compare, Finish, GroupIds, JoinPairs, JoinTables, LongCopy, LongCut, LongSearch,
        LongWalk, Marks, Members, Offsets, Order, Pack, Pages, Registers, Rows, Runs, Sample,
    ];
    [
        fixed.iter().map(Program::source).collect(),
        expr::test_sources(),
        arrange::test_sources(),
        groupby::test_shapes::sources(),
        scan::test_sources(),
        segments::test_sources(),
        sort::test_sources(),
        statistics::test_sources(),
        window::test_sources(),
    ]
    .concat()
}

#[test]
fn every_kernel_file_is_among_those_that_are_compiled() {
    let sources = every_source();
    for (name, _) in KERNEL_FILES.iter().filter(|(name, _)| name.ends_with(".cu")) {
        assert!(sources.iter().any(|source| source.contains(&format!("\"{name}\""))), "{name}");
    }
}

fn compile_every_shape(architecture: u32) {
    let cache = tempfile::tempdir().unwrap();
    let mut compiler = compiler(cache.path(), architecture);
    compiler.flags.push("--diag-error=177,186,550,20012".into());
    for source in every_source() {
        match compiler.nvrtc.compile(&source, &SOURCES, &compiler.flags) {
            Ok(cubin) => assert!(cubin.starts_with(b"\x7fELF"), "{source}"),
            Err(error) => panic!("{source}: {error}"),
        }
    }
}

#[test]
fn kernels_compile_for_sm_75() {
    compile_every_shape(75);
}

#[test]
fn kernels_compile_for_sm_80() {
    compile_every_shape(80);
}

#[test]
fn kernels_compile_for_sm_90() {
    compile_every_shape(90);
}

#[test]
fn a_kernel_that_does_not_compile_is_an_error_with_the_log() {
    let cache = tempfile::tempdir().unwrap();
    let compiler = compiler(cache.path(), 90);
    let error = compiler.nvrtc.compile("int x = undeclared;", &[], &compiler.flags).unwrap_err();
    assert!(error.to_string().contains("undeclared"), "{error}");
}

#[test]
fn each_declaration_is_used_and_no_kernel_goes_without_one() {
    let uses = |text: &str| KERNEL_FILES.iter().any(|(_, file)| file.contains(text));
    for (file, declared) in abi::cuda_texts() {
        assert!(KERNEL_FILES.iter().any(|(name, _)| *name == file), "there is no {file}");
        for word in declared.split_whitespace() {
            if let Some(name) = word.strip_prefix("FIELDS_OF_") {
                assert!(uses(&format!("FIELDS({name});")), "{word}");
            } else if let Some(name) = word.strip_prefix("PARAMETERS_OF_") {
                assert!(
                    uses(&format!("KERNEL({name})")) || uses(&format!("KERNEL({name},")),
                    "{word}"
                );
            }
        }
    }
    let mut by_hand = KERNEL_FILES.iter().filter(|(_, text)| text.contains("__global__"));
    let allowed = ["common/types.cuh"];
    assert_eq!(by_hand.find(|(name, _)| !allowed.contains(name)).map(|(name, _)| name), None);
}

#[test]
fn a_struct_that_the_host_lays_out_otherwise_does_not_compile() {
    let cache = tempfile::tempdir().unwrap();
    let compiler = compiler(cache.path(), 90);
    let compile = |list: &str, bytes, extra: &str| {
        let fields = abi::cuda::fields("Pair", list, bytes);
        let source = format!(
            "#include \"common/types.cuh\"\n{fields}struct Pair {{ FIELDS(Pair); {extra} }};"
        );
        compiler.nvrtc.compile(&source, &SOURCES, &compiler.flags)
    };
    compile("a: usize, b: [*const u8; 2], c: bool, d: u128", None, "").unwrap();
    compile("a: u32, b: u32", Some(8), "").unwrap();
    for (list, bytes, extra) in [
        ("a: usize", None, "u64 only_here;"),
        ("a: u32, b: u32", None, ""),
        ("a: u32, b: u32", Some(16), ""),
        ("a: u32, b: u64", Some(16), ""),
    ] {
        let error = compile(list, bytes, extra).unwrap_err().to_string();
        assert!(error.contains("the host lays out Pair otherwise"), "{list}: {error}");
    }
}

fn cubin(compiler: &Compiler) -> Result<Vec<u8>> {
    compiler.build(&Fixed::Marks, |cubin| Ok(cubin.to_vec()))
}

/// Has the same cache keys, but fails whenever it has to compile.
fn cache_only(folder: &Path, architecture: u32) -> Compiler {
    Compiler { flags: vec!["--no-such-flag".into()], ..compiler(folder, architecture) }
}

#[test]
fn a_later_compiler_takes_a_kernel_from_the_disk_cache() {
    let folder = tempfile::tempdir().unwrap();
    assert!(cubin(&cache_only(folder.path(), 90)).is_err());
    let compiled = cubin(&compiler(folder.path(), 90)).unwrap();
    assert_eq!(cubin(&cache_only(folder.path(), 90)), Ok(compiled));
    assert!(cubin(&cache_only(folder.path(), 80)).is_err());
}

#[test]
fn a_damaged_cache_entry_is_replaced() {
    let folder = tempfile::tempdir().unwrap();
    let compiled = cubin(&compiler(folder.path(), 90)).unwrap();
    let file = fs::read_dir(folder.path()).unwrap().next().unwrap().unwrap().path();
    let whole = fs::read(&file).unwrap();
    let mut flipped = whole.clone();
    flipped[whole.len() / 2] ^= 1;
    for damaged in [&[][..], &whole[..10], &whole[..whole.len() - 1], &flipped] {
        fs::write(&file, damaged).unwrap();
        assert!(cubin(&cache_only(folder.path(), 90)).is_err());
        assert_eq!(cubin(&compiler(folder.path(), 90)).as_ref(), Ok(&compiled));
        assert_eq!(fs::read(&file).unwrap(), whole);
    }
}

#[test]
fn a_cached_kernel_that_does_not_load_is_compiled_again() {
    let folder = tempfile::tempdir().unwrap();
    let compiler = compiler(folder.path(), 90);
    cubin(&compiler).unwrap();
    let loads = std::cell::Cell::new(0);
    let refuse_first = |_: &[u8]| match loads.replace(loads.get() + 1) {
        0 => Err(Error::Cuda("refused".into())),
        earlier => Ok(earlier),
    };
    assert_eq!(compiler.build(&Fixed::Marks, refuse_first), Ok(1));
}

#[test]
fn an_unwritable_cache_is_harmless() {
    let file = tempfile::NamedTempFile::new().unwrap();
    assert!(cubin(&compiler(&file.path().join("below a file"), 90)).is_ok());
}
