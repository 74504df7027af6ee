//! What a streaming group-by holds, and where it puts the rest.

use warpfold::{
    Aggregation, Column, DType, Engine, GroupBy, HostColumn, NullPolicy, Sequence, SpillOptions,
    StreamingGroupBy,
};

use warpfold_core::Layout;

use super::stream_of;
use crate::support::{Target, check_error, sized, succeed};

fn ramp(engine: &Engine, first: usize, rows: usize) -> [Column; 1] {
    let ramp = Sequence::Integer { first: first as i128, step: 1 };
    [succeed(engine.sequence(DType::INT64, ramp, rows), "a ramp")]
}

/// Each key below `keys` must come once, with itself for its sum `copies` times over.
fn check_sums(engine: &Engine, stream: &mut StreamingGroupBy, keys: usize, copies: u64) {
    let mut seen = vec![false; keys];
    while let Some(batch) = succeed(stream.next_batch(), "the next batch") {
        let [keys, sums] =
            [0, 1].map(|at| succeed(engine.download(&batch[at]), "").values::<u64>());
        for (key, sum) in keys.into_iter().zip(sums) {
            assert!(!std::mem::replace(&mut seen[key as usize], true), "{key} came twice");
            assert_eq!(sum, key * copies);
        }
    }
    assert!(!seen.contains(&false), "a key is missing");
}

pub fn memory_follows_groups(target: &Target) {
    let engine = &target.own_engine(|_| {});
    let (mut stream, batches) = (stream_of(engine, &[Aggregation::SUM]), sized(1100, 40));
    for _ in 0..batches {
        succeed(stream.add(&ramp(engine, 0, 500)), "adding");
        assert!(engine.memory().live_bytes() < 2 << 20, "after {} rows", stream.rows());
    }
    check_sums(engine, &mut stream, 500, batches);
    assert_eq!((stream.spilled(), engine.memory().live_bytes()), (Default::default(), 0));
}

/// The groups take more than the whole limit, and each batch half of it.
pub fn past_the_limit(target: &Target) {
    let limit = 12 << 20;
    let engine = &target.own_engine(|settings| settings.memory_limit = Some(limit));
    let (mut stream, rows) = (stream_of(engine, &[Aggregation::SUM]), limit / 16);
    let batches = sized(2, 1);
    for batch in 0..batches {
        succeed(stream.add(&ramp(engine, batch * rows, rows)), "adding");
    }
    check_sums(engine, &mut stream, batches * rows, 1);
    assert_eq!(engine.memory().live_bytes(), 0);
}

pub fn one_group_past_the_budget(target: &Target) {
    let (engine, batches) = (target.engine(), 128);
    let aggregations = vec![(1, Aggregation::collect_list(NullPolicy::Include))];
    let request = GroupBy { keys: vec![0], aggregations, ..GroupBy::default() };
    let options = SpillOptions { memory_budget: Some(10_000), ..SpillOptions::default() };
    let mut stream = succeed(StreamingGroupBy::new(engine, request, options), "starting");
    let key =
        succeed(engine.sequence(DType::INT8, Sequence::Integer { first: 7, step: 0 }, 300), "");
    let mut merges = 0;
    for batch in 0..batches {
        let [values] = ramp(engine, batch * 300, 300);
        succeed(stream.add(&[key.clone(), values]), "adding");
        merges += usize::from(stream.holding().groups == 1);
    }
    assert!(merges <= 10, "the group was copied {merges} times");
    let list = succeed(stream.finish(), "finishing").remove(1);
    let values = succeed(engine.download(&succeed(engine.children(&list), "")[0]), "");
    assert!(values.values::<u64>().into_iter().eq(0..batches as u64 * 300));
}

/// The batch is small, but its values written out take more than the limit.
pub fn dictionary_past_the_limit(target: &Target) {
    let (rows, text) = (2000, "x".repeat(10_000));
    let engine = &target.own_engine(|settings| settings.memory_limit = Some(16 << 20));
    let one = succeed(engine.upload(&HostColumn::from_strings([&text])), "a string");

    let zeros = engine.sequence(DType::INT32, Sequence::Integer { first: 0, step: 0 }, rows);
    let indices = succeed(zeros, "the indices").row_buffer().clone();
    // SAFETY: every index is 0, and there is one value.
    let texts = unsafe {
        Column::new(DType::STRING, rows, Layout::Dictionary { indices, values: one.into() }, None)
    };
    let aggregations = vec![(1, Aggregation::collect_list(NullPolicy::Include))];
    let request = GroupBy { keys: vec![0], aggregations, ..GroupBy::default() };
    let mut stream = succeed(StreamingGroupBy::new(engine, request, SpillOptions::default()), "");
    let [keys] = ramp(engine, 0, rows);
    succeed(stream.add(&[keys, texts]), "adding");
    let mut bytes = 0;
    while let Some(batch) = succeed(stream.next_batch(), "the next batch") {
        bytes += succeed(engine.children(&batch[1]), "the strings")[0].string_bytes();
    }
    assert_eq!(bytes, rows * text.len());
}

pub fn spill_places(target: &Target) {
    let folder = tempfile::tempdir().unwrap();
    let missing = folder.path().join("missing");
    let engine = &target.own_engine(|settings| {
        (settings.spill_dir, settings.host_spill_limit) = (Some(missing.clone()), Some(100_000));
    });
    let request = GroupBy {
        keys: vec![0],
        aggregations: vec![(0, Aggregation::WRAPPING_SUM)],
        ..GroupBy::default()
    };
    let start = |host_limit, directory| {
        let options = SpillOptions {
            memory_budget: Some(300_000),
            host_limit,
            directory,
            ..SpillOptions::default()
        };
        succeed(StreamingGroupBy::new(engine, request.clone(), options), "starting")
    };
    let batch = ramp(engine, 0, 5000);
    let before = engine.memory().live_bytes();

    // Twice, since the first must give the shared host memory back.
    for _ in 0..2 {
        let mut stream = start(None, Some(folder.path().into()));
        succeed(stream.add(&batch), "to the host");
        assert!(stream.spilled().host > 80_000 && stream.spilled().disk == 0);
        succeed(stream.add(&batch), "to disk");
        assert!(stream.spilled().host <= 100_000 && stream.spilled().disk > 60_000);
        #[cfg(unix)]
        assert_eq!(folder.path().read_dir().unwrap().count(), 0, "a spill file has a name");
        check_sums(engine, &mut stream, 5000, 2);
    }

    let mut stream = start(Some(0), None);
    for _ in 0..2 {
        check_error(stream.add(&batch), "Spill", missing.to_str().unwrap(), "a missing folder");
        assert_eq!(engine.memory().live_bytes(), before);
    }
    check_error(stream.finish(), "Spill", "warpfold.spillDir", "after a failure");
}
