//! Several engines in one process. On a GPU they share a context.

use std::thread;

use warpfold::{Aggregation, Column, DType, Engine};

use crate::support::{Data, RAMP, Target, check, sized, succeed, upload_all};
use crate::workload::{Answer, Workload};

const VISITORS: usize = 3;
const RESIDENTS: u64 = 3;

/// Engines start, hand memory back and stop, each on a thread that then ends, while one works on.
pub fn come_and_go(target: &Target) {
    let visit_often = || {
        for _ in 0..sized(12, 1) {
            thread::scope(|scope| drop(scope.spawn(|| visit(target))));
        }
    };
    thread::scope(|scope| {
        let visitors = [(); VISITORS].map(|()| scope.spawn(visit_often));
        let is_over = || visitors.iter().all(|visitor| visitor.is_finished());
        thread::scope(|scope| {
            for seed in 0..RESIDENTS {
                scope.spawn(move || group_until(target.engine(), seed, is_over));
            }
        });
    });
}

fn visit(target: &Target) {
    let engine = &target.own_engine(|settings| settings.memory_limit = Some(64 << 20));
    drop(checked_ramp(engine, 40 << 20));
    // These fit the limit only if what was kept of the first, for reuse, is let go.
    drop([checked_ramp(engine, 16 << 20), checked_ramp(engine, 16 << 20)]);
    assert_eq!(engine.memory().live_bytes(), 0);
}

fn checked_ramp(engine: &Engine, bytes: usize) -> Column {
    let rows = bytes / size_of::<i64>();
    let ramp = succeed(engine.sequence(DType::INT64, RAMP, rows), "a ramp");
    let sum = Data::integers(DType::INT64, [(rows * (rows - 1) / 2) as i128]);
    check(engine, engine.reduce(&ramp, &Aggregation::SUM, None), &sum, None, "a ramp's sum");
    ramp
}

fn group_until(engine: &Engine, seed: u64, is_over: impl Fn() -> bool) {
    let workload = Workload { seed, rows: sized(70_000, 1000), ..Workload::default() };
    let (table, request) = (workload.table(), workload.request());
    let (answer, what) = (Answer::new(&table, &request), format!("seed {seed}"));
    loop {
        let columns = upload_all(engine, &table);
        answer.check(engine, &succeed(engine.group_by(&columns, &request), &what).columns, &what);
        if is_over() {
            return;
        }
    }
}
