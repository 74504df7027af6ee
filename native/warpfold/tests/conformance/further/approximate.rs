//! The errors of the approximate kinds, and Spark's own estimates of distinct counts.

use fastrand::Rng;
use warpfold::{Aggregation, AggregationStage, Column, DType, Engine, Family, HostColumn};

use super::naive::rank_of;
use super::{every_way, grouped, keys_of, staged, trees_of};
use crate::case_file::dtype;
use crate::nested::tree::{Tree, Type};
use crate::support::{Data, RAMP, Target, check, check_error, data_path, sized, succeed};

type Shape = (&'static str, fn(&mut Rng, usize) -> i64);

/// Each makes a row's value.
const SHAPES: [Shape; 4] = [
    ("uniform", |rng, _| rng.i64(..)),
    ("skewed", |rng, _| (1.0 / (rng.f64() + 1e-9).powi(2)) as i64),
    ("ascending", |_, row| row as i64),
    ("constant", |_, _| 7),
];

/// The keys and the values, and each group's values in order.
fn table_of(engine: &Engine, shape: Shape, sizes: &[usize]) -> ([Column; 2], Vec<Vec<i64>>) {
    let rng = &mut Rng::with_seed(11);
    let (keys, groups) = keys_of(engine, rng, sizes);
    let values: Vec<_> = (0..keys.rows()).map(|row| shape.1(rng, row)).collect();
    let sorted = |rows: &Vec<usize>| {
        let mut own: Vec<_> = rows.iter().map(|&row| values[row]).collect();
        own.sort_unstable();
        own
    };
    let column = succeed(engine.upload(&HostColumn::from_values(DType::INT64, &values)), shape.0);
    ([keys, column], groups.iter().map(sorted).collect())
}

pub fn long(tree: &Tree) -> i64 {
    let Tree::Leaf(_, value) = tree else { panic!("{tree:?} is no number") };
    value.bits() as i64
}

pub fn rank_errors(target: &Target) {
    let engine = target.engine();
    let shares: Vec<_> = (0..=50).map(|at| f64::from(at) / 50.0).collect();
    for shape in SHAPES {
        let (table, groups) = table_of(engine, shape, &[sized(80_000, 9000), 5000, 777, 30, 2, 1]);
        for (accuracy, batches) in [(1, 3), (10, 16), (100, 16), (1000, 4)] {
            let of = Aggregation::approx_quantile(accuracy, &shares).unwrap();
            let mut worst = 0_f64;
            for (way, got) in every_way(engine, &table, &of, batches) {
                for (got, own) in trees_of(engine, &got).iter().zip(&groups) {
                    let what =
                        format!("{} {way}, {} values, accuracy {accuracy}", shape.0, own.len());
                    let found: Vec<_> = got.parts().iter().map(long).collect();
                    assert_eq!([found[0], found[50]], [own[0], own[own.len() - 1]], "{what}");
                    for (&value, &share) in found.iter().zip(&shares) {
                        let lowest = own.partition_point(|&other| other < value) + 1;
                        let highest = own.partition_point(|&other| other <= value);
                        assert!(lowest <= highest, "{what}: {value} is none of them");
                        let rank = rank_of(share, own.len());
                        let error = rank.abs_diff(rank.clamp(lowest, highest));
                        let bound =
                            if way == "at once" { 0 } else { own.len() / accuracy as usize };
                        assert!(error <= bound, "{what}: {error} ranks off at {share}");
                        worst = worst.max((error * accuracy as usize) as f64 / own.len() as f64);
                    }
                }
            }
            println!("{}, accuracy {accuracy}: at worst {worst:.2} of the bound", shape.0);
            let state = &grouped(engine, &table, &staged(&of, AggregationStage::Partial))[1];
            let entries = trees_of(engine, state)[0].parts()[0].parts().len();
            assert!(entries <= accuracy as usize + 2, "{entries} entries for {accuracy}");
        }
    }
}

pub fn count_errors(target: &Target) {
    let engine = target.engine();
    let sizes: Vec<_> =
        (0..sized(60, 20)).map(|at| 1 + at * at * 3).chain([sized(600_000, 9000)]).collect();
    for shape in SHAPES {
        let (table, mut groups) = table_of(engine, shape, &sizes);
        groups.iter_mut().for_each(Vec::dedup);
        for rsd in [0.2, 0.05, 0.01] {
            let ways = every_way(engine, &table, &Aggregation::approx_nunique(rsd).unwrap(), 3);
            let [first, others @ ..] = ways.map(|(_, got)| trees_of(engine, &got));
            assert!(others.iter().all(|other| *other == first), "{} at {rsd}", shape.0);
            let error = |(got, own): (&Tree, &Vec<_>)| long(got) as f64 / own.len() as f64 - 1.0;
            let squares: f64 = first.iter().zip(&groups).map(|of| error(of).powi(2)).sum();
            let measured = (squares / groups.len() as f64).sqrt();
            println!("{}, rsd {rsd}: measured {measured:.4}", shape.0);
            assert!(measured <= 1.15 * rsd, "{} at {rsd}: the error is {measured}", shape.0);
        }
    }
}

/// As `tests/vectors/README.md` says.
pub fn sparks_counts(target: &Target) {
    let engine = target.engine();
    let text = std::fs::read_to_string(data_path("vectors/spark-distinct-counts.tsv")).unwrap();
    assert_eq!(text.lines().count(), 39);
    for line in text.lines() {
        let words: Vec<_> = line.split('\t').collect();
        let (dtype, of) =
            (dtype(words[0]), Aggregation::approx_nunique(words[1].parse().unwrap()).unwrap());
        let answers = words[2..].iter().map(|word| word.split_once(':').unwrap());
        let mut answers: Vec<(usize, i128)> =
            answers.map(|(rows, count)| (rows.parse().unwrap(), count.parse().unwrap())).collect();
        answers.retain(|&(rows, _)| rows <= sized(usize::MAX, 100));
        let rows = answers[answers.len() - 1].0;
        let values = match dtype.family() {
            Family::String => {
                engine.upload(&HostColumn::from_strings((0..rows).map(|n| n.to_string())))
            }
            Family::Float => {
                engine.sequence(DType::INT32, RAMP, rows).and_then(|of| engine.cast(&of, dtype))
            }
            _ => engine.sequence(dtype, RAMP, rows),
        };
        let values = succeed(values, dtype);
        for (rows, count) in answers {
            let got = engine.slice(&values, 0..rows).and_then(|own| engine.reduce(&own, &of, None));
            let wanted = Data::integers(DType::INT64, [count]);
            check(engine, got, &wanted, None, format_args!("{rows} of {dtype} at {}", words[1]));
        }
    }
}

/// A state may come from anywhere, and what a backend indexes by must be checked.
pub fn foreign_states(target: &Target) {
    let (engine, rng) = (target.engine(), &mut Rng::with_seed(1));
    let int = |dtype, value| Tree::Leaf(dtype, crate::support::Value::Int(value));
    let mut finish = |of: &Aggregation, ty: &Type, state: Tree| {
        let states = ty.upload(engine, rng, &[state, Tree::Null], 0);
        engine.reduce(&states, &staged(of, AggregationStage::Final), None)
    };
    let (counting, updates) =
        (Aggregation::approx_nunique(0.05).unwrap(), Type::Flat(DType::INT32).list());
    for update in [512 << 6 | 1, 57, -1]
        .map(|update| int(DType::INT32, update))
        .into_iter()
        .chain([Tree::Null])
    {
        let got = finish(&counting, &updates, Tree::Parts(vec![update]));
        check_error(got, "InvalidArgument", "512 registers", "a foreign update");
    }
    let got = finish(&counting, &updates, Tree::Parts(vec![int(DType::INT32, 511 << 6 | 56)]));
    check(engine, got, &Data::integers(DType::INT64, [1]), None, "the greatest update");

    let (median, long) =
        (Aggregation::approx_quantile(10, &[0.5]).unwrap(), Type::Flat(DType::INT64));
    let sketch = Type::Struct(vec![Type::Struct(vec![long.clone(); 2]).list(), long]);
    for (weight, slack, class) in
        [(0, 0, "InvalidArgument"), (1, -1, "InvalidArgument"), (i64::MAX.into(), 0, "Arithmetic")]
    {
        let entry = Tree::Parts(vec![int(DType::INT64, 5), int(DType::INT64, weight)]);
        let state = Tree::Parts(vec![Tree::Parts(vec![entry; 2]), int(DType::INT64, slack)]);
        check_error(finish(&median, &sketch, state), class, "", format_args!("weight {weight}"));
    }
    check_error(
        Aggregation::SUM.in_stage(AggregationStage::Final),
        "InvalidArgument",
        "SUM has no stages",
        "a sum",
    );
}
