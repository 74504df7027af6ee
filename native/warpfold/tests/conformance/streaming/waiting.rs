//! A streaming group-by whose memory another thread has for a while.

use std::time::Duration;

use warpfold::{
    Aggregation, Column, DType, Engine, GroupBy, GroupByOptions, HostColumn, NullPolicy, Result,
    Sequence, SpillOptions, StreamingGroupBy,
};

use crate::support::{Target, check_error, sized, succeed};

const PATIENT: Duration = Duration::from_secs(3600);
const KEYS: i64 = 5;

/// Each key with a null, and with itself `copies` times. Slicing a mask takes memory.
fn batch(engine: &Engine, copies: i64) -> [Column; 2] {
    let keys: Vec<_> = (0..KEYS * (copies + 1)).map(|row| row % KEYS).collect();
    let keys = HostColumn::from_values(DType::INT64, &keys);
    [keys.clone(), keys.with_validity(|row| row >= KEYS as usize)]
        .map(|column| succeed(engine.upload(&column), "a batch"))
}

/// The keys in order, then the sums and the lists of three copies of the batch.
fn grouped(engine: &Engine, batch: &[Column], options: &SpillOptions) -> Result<Vec<Column>> {
    let request = GroupBy {
        keys: vec![0],
        aggregations: vec![
            (1, Aggregation::SUM),
            (1, Aggregation::collect_list(NullPolicy::Include)),
        ],
        options: GroupByOptions { sorted_output: true, ..GroupByOptions::default() },
    };
    let mut stream = StreamingGroupBy::new(engine, request, options.clone())?;
    (0..3).try_for_each(|_| stream.add(batch))?;
    stream.finish()
}

/// Refuses a few allocations in a row, at each place in turn, or at `places` spread evenly.
fn sweep(engine: &Engine, copies: i64, memory_budget: Option<usize>, places: usize) {
    let (memory, batch) = (engine.memory(), batch(engine, copies));
    let options = SpillOptions { memory_budget, memory_wait: PATIENT, ..SpillOptions::default() };
    memory.refuse_requests(usize::MAX - 1..usize::MAX);
    succeed(grouped(engine, &batch, &options), "without refusals");
    let requests = memory.refuse_requests(0..0);
    assert!(requests > 0);
    for first in (0..requests).step_by(requests.div_ceil(places)) {
        let what = format!("{copies} copies within {memory_budget:?}, refused from {first}");
        memory.refuse_requests(first..first + 4);
        let result = succeed(grouped(engine, &batch, &options), &what);
        memory.refuse_requests(0..0);
        let sums = succeed(engine.download(&result[1]), &what).values::<i64>();
        assert!(sums.into_iter().eq((0..KEYS).map(|key| 3 * copies * key)), "{what}");
        let listed = succeed(engine.children(&result[2]), &what)[0].rows();
        assert_eq!(listed, 3 * batch[0].rows(), "{what}");
    }
}

pub fn outlasts_a_shortage(target: &Target) {
    let engine = &target.own_engine(|_| {});
    for memory_budget in [None, Some(300)] {
        sweep(engine, 2, memory_budget, sized(usize::MAX, 20));
        // These are large enough to be spilled or halved first.
        sweep(engine, 3000, memory_budget, sized(60, 5));
    }
    assert_eq!(engine.memory().live_bytes(), 0);
}

fn take_all_memory(engine: &Engine) -> Vec<Column> {
    let (mut taken, mut bytes) = (Vec::new(), engine.memory().limit());
    while bytes > 0 {
        match engine.sequence(DType::INT8, Sequence::Integer { first: 0, step: 0 }, bytes) {
            Ok(column) => taken.push(column),
            Err(_) => bytes /= 2,
        }
    }
    taken
}

pub fn waits_only_so_long(target: &Target) {
    let engine = &target.own_engine(|settings| settings.memory_limit = Some(8 << 20));
    let batch = batch(engine, 2);
    let waiting = |memory_wait| SpillOptions { memory_wait, ..SpillOptions::default() };
    let taken = take_all_memory(engine);
    for wait in [Duration::ZERO, Duration::from_millis(5)] {
        check_error(grouped(engine, &batch, &waiting(wait)), "OutOfMemory", "in use", "starved");
    }
    std::thread::scope(|scope| {
        scope.spawn(|| {
            std::thread::sleep(Duration::from_millis(20));
            drop(taken);
        });
        assert_eq!(succeed(grouped(engine, &batch, &waiting(PATIENT)), "freed")[0].rows(), 5);
    });
}

/// Each of these would take an hour if it waited.
pub fn gives_up_on_what_never_fits(target: &Target) {
    let engine = &target.own_engine(|settings| settings.memory_limit = Some(16 << 20));
    let options = SpillOptions { memory_wait: PATIENT, ..SpillOptions::default() };
    for rows in [4_000, 100_000, 700_000] {
        let zeros = engine.sequence(DType::INT64, Sequence::Integer { first: 0, step: 0 }, rows);
        let batch = [succeed(zeros, "a batch")];
        let aggregations = vec![(0, Aggregation::collect_list(NullPolicy::Include))];
        let request = GroupBy { keys: vec![0], aggregations, ..GroupBy::default() };
        let mut stream = succeed(StreamingGroupBy::new(engine, request, options.clone()), "new");
        let added = (0..(3 << 20) / rows).try_for_each(|_| stream.add(&batch));
        let list = added.and_then(|()| stream.finish());
        check_error(list, "OutOfMemory", "in use", "one list of more than the limit");
    }
}

pub fn stops_waiting_when_told(target: &Target) {
    let engine = &target.own_engine(|settings| settings.memory_limit = Some(8 << 20));
    let batch = batch(engine, 2);
    let aggregations = vec![(1, Aggregation::SUM)];
    let request = GroupBy { keys: vec![0], aggregations, ..GroupBy::default() };
    let options = SpillOptions { memory_wait: PATIENT, ..SpillOptions::default() };
    let mut stream = succeed(StreamingGroupBy::new(engine, request, options), "new");
    let (_taken, stopper) = (take_all_memory(engine), stream.wait_stopper());
    std::thread::scope(|scope| {
        scope.spawn(|| {
            std::thread::sleep(Duration::from_millis(20));
            stopper.stop();
        });
        check_error(stream.add(&batch), "OutOfMemory", "in use", "stopped");
    });
}
