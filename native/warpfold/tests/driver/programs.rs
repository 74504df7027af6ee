//! How many programs are compiled, and how many stay loaded.

use warpfold::{Aggregation, BitCount, Column, DType, Engine, GroupBy, Sequence};

use crate::stand_in::with_stand_in;

/// Kernels do nothing here, so only its type matters.
fn column(engine: &Engine, dtype: DType) -> Column {
    let zeros = Sequence::Integer { first: 0, step: 0 };
    engine.cast(&engine.sequence(DType::INT8, zeros, 2).unwrap(), dtype).unwrap()
}

fn count(calls: &[String], function: &str) -> usize {
    calls.iter().filter(|call| *call == function).count()
}

#[test]
fn at_most_1024_programs_stay_loaded_and_none_is_unloaded_before_the_device_is_idle() {
    with_stand_in(|driver| {
        let engine = driver.engine();
        let types =
            [DType::INT8, DType::UINT8, DType::INT16, DType::UINT16, DType::INT32, DType::FLOAT32];
        let columns = types.map(|dtype| column(&engine, dtype));
        let aggregations = (1..=4).map(|at| (at, Aggregation::MAX)).collect();
        let request = GroupBy { keys: vec![0], aggregations, ..GroupBy::default() };
        let (mut loads, mut unloads) = (0, 0);
        // Each has a program of its own, for its four types.
        for query in 0..1100 {
            let table = [1296, 216, 36, 6, 1].map(|place| columns[query / place % 6].clone());
            engine.group_by(&table, &request).unwrap();
            let calls = driver.take_calls();
            for pair in calls.windows(2).filter(|pair| pair[1] == "cuModuleUnload") {
                assert_eq!(pair[0], "cuCtxSynchronize");
            }
            loads += count(&calls, "cuModuleLoadData");
            unloads += count(&calls, "cuModuleUnload");
        }
        assert!(loads > 1100, "{loads}");
        assert_eq!(loads - unloads, 1024);
    });
}

#[test]
fn a_program_stays_loaded_if_the_device_cannot_be_waited_for() {
    with_stand_in(|driver| {
        let engine = driver.engine();
        engine.count_bits(&column(&engine, DType::INT32), BitCount::Ones).unwrap();
        driver.fail(c"cuCtxSynchronize", 12_345, i32::MAX);
        drop(engine);
        assert_eq!(count(&driver.take_calls(), "cuModuleUnload"), 0);
    });
}
