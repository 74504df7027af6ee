//! Memory: refusals of it, and limits on it.

use fastrand::Rng;
use parquet::basic::Compression;
use warpfold::parquet::{ChunkedReader, Dataset, Request, Selection, WriteOptions};
use warpfold::{BackendChoice, Engine, Error, Result};

use crate::encodings::{self, VERSIONS, codecs, forms};
use crate::files::{Leaf, file_with, options, small_pages};
use crate::nested;
use crate::reading::{everything, show};

/// Refuses the first allocation and all after it, then the second, and so on.
fn sweep<T>(engine: &Engine, call: impl Fn() -> Result<T>) -> T {
    let (memory, before) = (engine.memory(), engine.memory().live_bytes());
    for first in 0.. {
        memory.refuse_requests(first..usize::MAX);
        let (outcome, _) = (call(), memory.refuse_requests(0..0));
        match outcome {
            Ok(value) => return value,
            Err(Error::OutOfMemory { .. }) => assert_eq!(memory.live_bytes(), before),
            Err(other) => panic!("refusing from {first}: {other:?}"),
        }
    }
    unreachable!()
}

pub fn each_allocation_may_be_refused(engine: &Engine) {
    let (rng, folder) = (&mut Rng::with_seed(4), tempfile::tempdir().unwrap());
    let flat = forms()
        .into_iter()
        .enumerate()
        .map(|(at, form)| encodings::sample(rng, form, codecs()[at % 6], VERSIONS[at % 2], 80).0);
    for (at, file) in flat.chain([nested::sample(0, 2)]).enumerate() {
        let request = everything(&file).unwrap();
        let dataset = Dataset::of_bytes(file.into()).unwrap();
        let expected = show(engine, &engine.read_parquet(&dataset, &request).unwrap().columns);
        let table = sweep(engine, || engine.read_parquet(&dataset, &request)).columns;
        let path = folder.path().join(at.to_string());
        sweep(engine, || {
            engine.write_parquet(&path, &request.fields, &table, &WriteOptions::default())
        });
        assert_eq!(folder.path().read_dir().unwrap().count(), at + 1);
        let copy = sweep(engine, || engine.read_parquet(&Dataset::open(&path)?, &request));
        assert_eq!(show(engine, &copy.columns), expected);
    }
}

pub fn chunks_keep_to_their_limit(engine: &Engine) {
    let leaves =
        [Leaf::of(&(0..3000).collect::<Vec<i32>>()), Leaf::of_bytes(vec!["x".repeat(50); 3000])];
    let schema = "required int32 n; required binary s;";
    let read = |file: Vec<u8>, limit| {
        let dataset = Dataset::of_bytes(file.into()).unwrap();
        let request = Selection::default().request(&dataset).unwrap();
        let mut reader = ChunkedReader::new(&dataset, &request, limit).unwrap();
        let mut chunks = Vec::new();
        while engine.has_chunk(&mut reader).unwrap() {
            chunks.push(engine.read_chunk(&mut reader).unwrap().unwrap().columns);
        }
        assert!(engine.read_chunk(&mut reader).unwrap().is_none());
        chunks
    };
    let chunks = read(file_with(schema, options(), &[&leaves, &leaves]), 40_000);
    let size =
        |table: &Vec<_>| table.iter().map(|it| engine.memory_size(it).unwrap()).sum::<usize>();
    assert!(chunks.len() < 12 && chunks.iter().all(|chunk| size(chunk) <= 40_000));
    let numbers = chunks.iter().flat_map(|it| engine.download(&it[0]).unwrap().values::<i32>());
    assert!(numbers.eq((0..3000).chain(0..3000)));

    let empty = read(file_with(schema, options(), &[]), 40_000);
    assert!(matches!(&empty[..], [table] if table.len() == 2 && table[1].rows() == 0));
}

#[test]
fn a_row_group_may_be_ten_times_the_memory_limit() {
    const LIMIT: usize = 1 << 20;
    let values: Vec<i64> = (0..10 * LIMIT as i64 / 8).collect();
    let options =
        small_pages(8192).set_dictionary_enabled(false).set_compression(Compression::UNCOMPRESSED);
    let file = file_with("required int64 n;", options, &[&[Leaf::of(&values)]]);
    let path = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&path, &file).unwrap();

    let engine = crate::engine(BackendChoice::Cpu, Some(LIMIT));
    let request = Request { fetch_bytes: LIMIT / 4, ..everything(&file).unwrap() };
    let mut reader =
        ChunkedReader::new(&Dataset::open(path.path()).unwrap(), &request, LIMIT / 4).unwrap();
    let mut found = Vec::new();
    while let Some(chunk) = engine.read_chunk(&mut reader).unwrap() {
        found.extend(engine.download(&chunk.columns[0]).unwrap().values::<i64>());
    }
    assert!(found == values);
}
