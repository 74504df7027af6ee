//! The fixed cost of a call: building aggregations from their wire form, and doing nothing.

use std::hint::black_box;

use criterion::{Criterion, criterion_group, criterion_main};
use warpfold::{Aggregation, DType, Engine, HostColumn, Kind, Settings};

/// One kind for each shape of parameters, with its integers and doubles.
const FACTORIES: &[(Kind, &[i64], &[f64])] = &[
    (Kind::Sum, &[], &[]),
    (Kind::Count, &[1], &[]),
    (Kind::Variance, &[1], &[]),
    (Kind::Quantile, &[0], &[0.25, 0.5, 0.75]),
    (Kind::NthElement, &[-1, 0], &[]),
    (Kind::CollectSet, &[0, 1, 1], &[]),
    (Kind::MergeSets, &[1, 1], &[]),
    (Kind::Lead, &[2], &[]),
    (Kind::TDigest, &[100], &[]),
    (Kind::BitwiseAgg, &[2], &[]),
];

fn factories(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("factory");
    for &factory in FACTORIES {
        group.bench_function(factory.0.name(), |bencher| {
            bencher.iter(|| {
                let (kind, integers, doubles) = black_box(factory);
                Aggregation::from_wire(kind.id(), integers, doubles).unwrap()
            });
        });
    }
    group.finish();
}

/// A column with no validity has no nulls to count, which leaves only the engine's own checks and
/// its wait for the backend.
fn empty_call(criterion: &mut Criterion) {
    let engine = Engine::new(&Settings::from_env().unwrap()).unwrap();
    let column = engine.upload(&HostColumn::from_values(DType::INT32, &[0])).unwrap();
    criterion.bench_function("empty_call", |bencher| {
        bencher.iter(|| engine.null_count(black_box(&column)).unwrap());
    });
}

criterion_group!(benches, factories, empty_call);
criterion_main!(benches);
