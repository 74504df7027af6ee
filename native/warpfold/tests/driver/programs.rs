//! How many programs are compiled, and how many stay loaded.

use warpfold::expr::{Arithmetic, Comparison, Expr, Rules, Type};
use warpfold::{
    Aggregation, BinaryOp, BitCount, Column, DType, Engine, GroupBy, GroupByOptions, HostColumn,
    NullPolicy, Operand, OrderBy, SearchSide, Sequence,
};

use crate::stand_in::{for_each_case, with_stand_in};

/// Kernels do nothing here, so only its type matters.
fn column(engine: &Engine, dtype: DType) -> Column {
    let zeros = Sequence::Integer { first: 0, step: 0 };
    engine.cast(&engine.sequence(DType::INT8, zeros, 2).unwrap(), dtype).unwrap()
}

pub fn count(calls: &[String], function: &str) -> usize {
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

#[test]
fn a_query_has_six_programs_however_its_null_masks_come_and_go() {
    const KEYS: usize = 3;
    let kinds = [
        Aggregation::SUM,
        Aggregation::MEAN,
        Aggregation::count(NullPolicy::Exclude),
        Aggregation::MIN,
    ];
    for_each_case(&[None, Some("partitioned")], |driver, strategy| {
        let engine = driver.engine();
        let plain = HostColumn::from_values(DType::INT64, &[0_i64; 2]);
        let columns = [plain.clone(), plain.with_validity(|row| row == 0)];
        let columns = columns.map(|column| engine.upload(&column).unwrap());
        let request = GroupBy {
            keys: (0..KEYS).collect(),
            aggregations: (KEYS..).zip(kinds.clone()).collect(),
            options: GroupByOptions { strategy: strategy.map(String::from), ..Default::default() },
        };
        let compile_for = |masks: usize| {
            let width = KEYS + kinds.len();
            let table: Vec<_> = (0..width).map(|at| columns[masks >> at & 1].clone()).collect();
            engine.group_by(&table, &request).unwrap();
            count(&driver.take_calls(), "nvrtcCompileProgram")
        };
        // These also compile the programs that all queries share.
        engine.null_count(&columns[1]).unwrap();
        compile_for(0);
        // The keys have masks or none, and the inputs all, some or none.
        let later: usize = (1..1 << (KEYS + kinds.len())).map(compile_for).sum();
        assert_eq!(1 + later, 6);
    });
}

#[test]
fn a_projection_has_two_programs_whatever_its_literals_and_null_masks() {
    with_stand_in(|driver| {
        let (engine, rules) = (driver.engine(), &Rules::default());
        let plain = HostColumn::from_values(DType::INT64, &[0_i64; 2]);
        let columns = [plain.clone(), plain.with_validity(|row| row == 0)];
        let columns = columns.map(|column| engine.upload(&column).unwrap());
        driver.take_calls();
        for masks in 0..8 {
            let table = [0, 1, 2].map(|at| columns[masks >> at & 1].clone());
            let [a, b, c] = [0, 1, 2].map(|at| Expr::stored(&table, at));
            let literal = Expr::integer(masks as i128, &Type::LONG).unwrap();
            let exprs = [
                a.arithmetic(Arithmetic::Multiply, &b, rules).unwrap(),
                c.compare(Comparison::Less, &literal, rules).unwrap(),
            ];
            let results = engine.evaluate(&table, &exprs).unwrap();
            let has_masks = [0, 1].map(|at| results[at].validity().is_some());
            assert_eq!(has_masks, [masks & 3 != 0, masks & 4 != 0]);
        }
        let calls = driver.take_calls();
        assert_eq!([count(&calls, "cuModuleLoadData"), count(&calls, "cuLaunchKernel")], [2, 8]);
    });
}

#[test]
fn a_new_scalar_or_text_compiles_nothing() {
    with_stand_in(|driver| {
        let engine = driver.engine();
        let cents = |values: &[i64]| {
            engine.upload(&HostColumn::from_values(DType::decimal64(-2), values)).unwrap()
        };
        let strings = engine.upload(&HostColumn::from_strings(["a", "b"])).unwrap();
        let compile_for = |value: i64| {
            let (column, scalar, text) = (cents(&[1, 2]), cents(&[value]), value.to_string());
            for op in [BinaryOp::Less, BinaryOp::NullMax] {
                engine.binary_op(op, &column, Operand::Scalar(&scalar), None).unwrap();
            }
            engine.clamp(&column, &scalar, &scalar).unwrap();
            engine.starts_with(&strings, &text).unwrap();
            engine.like(&strings, &format!("%{text}%"), None).unwrap();
            count(&driver.take_calls(), "nvrtcCompileProgram")
        };
        assert!(compile_for(7) >= 5);
        assert_eq!([0, 1, -1, i64::MAX].map(compile_for), [0; 4]);
    });
}

#[test]
fn types_that_are_stored_alike_share_their_programs() {
    with_stand_in(|driver| {
        let engine = driver.engine();
        let compile_for = |dtype| {
            let column = engine.upload(&HostColumn::from_values(dtype, &[0_i64; 2])).unwrap();
            let aggregations = vec![(1, Aggregation::MIN), (1, Aggregation::MAX)];
            let request = GroupBy { keys: vec![0], aggregations, ..GroupBy::default() };
            let table = [column.clone(), column.clone()];
            engine.group_by(&table, &request).unwrap();
            engine.binary_op(BinaryOp::Less, &column, &column, None).unwrap();
            engine.order_by(&table, &[OrderBy::asc(0)]).unwrap();
            count(&driver.take_calls(), "cuModuleLoadData")
        };
        assert!(compile_for(DType::INT64) >= 3);
        let time = Type::TIMESTAMP.dtype();
        assert_eq!([DType::decimal64(-2), DType::decimal64(-5), time].map(compile_for), [0; 3]);
    });
}

#[test]
fn a_search_compiles_nothing_for_a_new_pattern_of_null_masks() {
    with_stand_in(|driver| {
        let engine = driver.engine();
        let plain = HostColumn::from_values(DType::INT64, &[0_i64]);
        let columns = [plain.clone(), plain.with_validity(|_| false)];
        let columns = columns.map(|column| engine.upload(&column).unwrap());
        let order = [0, 1, 2].map(OrderBy::asc);
        let compile_for = |masks: usize| {
            let table = [0, 1, 2].map(|at| columns[masks >> at & 1].clone());
            engine.search_sorted(&table, &table, &order, SearchSide::Lower).unwrap();
            count(&driver.take_calls(), "nvrtcCompileProgram")
        };
        assert!(compile_for(1) > 0);
        assert_eq!([2, 3, 4, 5, 6, 7].map(compile_for), [0; 6]);
    });
}

#[test]
fn concatenating_takes_three_launches_however_many_columns_there_are() {
    with_stand_in(|driver| {
        let engine = driver.engine();
        let strings = HostColumn::from_strings(["a", "b"]).with_validity(|row| row == 0);
        let columns = vec![engine.upload(&strings).unwrap(); 1000];
        driver.take_calls();
        engine.concatenate(&columns).unwrap();
        let calls = driver.take_calls();
        assert_eq!(
            [count(&calls, "cuLaunchKernel"), count(&calls, "cuMemcpyDtoDAsync_v2")],
            [3, 0]
        );
    });
}

#[test]
fn strings_that_are_known_to_be_short_are_not_measured() {
    with_stand_in(|driver| {
        let engine = driver.engine();
        let strings = engine.upload(&HostColumn::from_strings(["short"; 10_000])).unwrap();
        driver.take_calls();
        engine.like(&strings, "%o_t%", None).unwrap();
        let calls = driver.take_calls();
        assert_eq!([count(&calls, "cuModuleLoadData"), count(&calls, "cuLaunchKernel")], [1, 1]);
    });
}
