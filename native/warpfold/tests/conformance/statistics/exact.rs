//! Quantiles and distinct counts.

use std::cmp::Ordering;

use fastrand::Rng;
use warpfold::{
    Aggregation, BackendKind, Column, DType, Engine, NullPolicy, QuantileMethod, Result,
};

use super::{
    Sample, Variety, for_each_sample, group_by, quartiles, reduce, shuffled_groups, upload,
};
use crate::nested::tree::Tree;
use crate::reference::statistics::{METHODS, Sorted, distinct_count};
use crate::support::{
    CPU, Data, Nulls, Target, Wanted, check, check_error, check_wanted, sized, succeed, times,
};

const POLICIES: [NullPolicy; 2] = [NullPolicy::Exclude, NullPolicy::Include];

pub fn quantiles(target: &Target, dtypes: &[DType]) {
    let engine = target.engine();
    let mut methods = METHODS.into_iter().cycle();
    for_each_sample(engine, dtypes, |rng, sample| {
        // In no order, and with a repeat.
        let shares = [rng.f64(), 1.0, 0.5, 0.0, 0.125, rng.f64(), 0.5];
        check_grouped_quantiles(engine, sample, QuantileMethod::Linear, &shares);
        let method = methods.next().unwrap();
        check_grouped_quantiles(engine, sample, method, &shares[rng.usize(..shares.len())..]);

        let (column, sorted) = (&sample.table[1], Sorted::of(&sample.data, &sample.all_rows()));
        let what = format!("{method:?} {shares:?} of {}", sample.what);
        let wanted = shares.map(|share| sorted.quantile(method, share));
        check_doubles(engine, engine.quantile(column, method, &shares), &wanted, &what);
        let median = [sorted.quantile(QuantileMethod::Linear, 0.5)];
        let reduced = engine.reduce(column, &Aggregation::MEDIAN, Some(DType::FLOAT64));
        check_doubles(engine, reduced, &median, &what);
        if engine.backend() == BackendKind::Gpu {
            check_bits_are_the_cpus(engine, sample, &[shares[0], 1e-30, 0.5, shares[5]]);
        }
    });
}

#[track_caller]
fn check_doubles(engine: &Engine, got: Result<Column>, wanted: &[Wanted], what: &str) {
    let got = Data::download(engine, &succeed(got, what), what);
    check_wanted(&got, DType::FLOAT64, wanted, what, |_| String::new());
}

/// One quantile gives a double for each group, and several a list.
pub(super) fn check_grouped_quantiles(
    engine: &Engine,
    sample: &Sample,
    method: QuantileMethod,
    shares: &[f64],
) {
    let what =
        format!("grouped {method:?} {:?} of {}", &shares[..shares.len().min(8)], sample.what);
    let request = [Aggregation::quantile(method, shares).unwrap()];
    let got = succeed(group_by(engine, &sample.table, &request), &what).remove(0);
    let of_group = |rows: &Vec<usize>| {
        let sorted = Sorted::of(&sample.data, rows);
        shares.iter().map(|&share| sorted.quantile(method, share)).collect::<Vec<_>>()
    };
    let mut wanted: Vec<_> = sample.groups.iter().map(of_group).collect();
    if shares.len() == 1 {
        return check_doubles(engine, Ok(got), &wanted.concat(), &what);
    }
    let lists = succeed(engine.download(&got), &what);
    let lengths: Vec<_> =
        (0..lists.rows()).map(|row| lists.element_rows(row).map(|rows| rows.len())).collect();
    let has_values = |list: &Vec<Wanted>| !matches!(list[0], Wanted::Null);
    let wanted_lengths = wanted.iter().map(|list| has_values(list).then_some(shares.len()));
    assert_eq!(lengths, wanted_lengths.collect::<Vec<_>>(), "{what}");
    wanted.retain(has_values);
    check_doubles(
        engine,
        engine.children(&got).map(|mut all| all.remove(0)),
        &wanted.concat(),
        &what,
    );
}

/// The reference allows a rounding or two, where the backends may not differ at all.
fn check_bits_are_the_cpus(engine: &Engine, sample: &Sample, shares: &[f64]) {
    let (cpu, request) =
        (CPU.engine(), [Aggregation::quantile(QuantileMethod::Linear, shares).unwrap()]);
    let on_cpu = sample
        .table
        .each_ref()
        .map(|column| cpu.upload(&engine.download(column).unwrap()).unwrap());
    let [ours, theirs] = [(engine, &sample.table), (cpu, &on_cpu)].map(|(engine, table)| {
        let lists = succeed(group_by(engine, table, &request), &sample.what);
        engine.children(&lists[0]).unwrap().remove(0)
    });
    let what = format!("{shares:?} of {} beside the CPU's", sample.what);
    check(engine, Ok(ours), &Data::download(cpu, &theirs, &what), None, &what);
}

/// More quantiles than a team has threads, or a split group buckets.
pub fn many_quantiles(target: &Target) {
    let (engine, rng) = (target.engine(), &mut Rng::with_seed(3));
    let shares: Vec<_> = (0..700).map(|_| rng.f64()).collect();
    for variety in [Variety::Any, Variety::Few] {
        let sizes = [1, 30, 900, sized(super::GIANT, 9001)];
        let sample =
            Sample::random(engine, rng, DType::FLOAT64, (&sizes, variety, Nulls::Percent(5)));
        check_grouped_quantiles(engine, &sample, QuantileMethod::Linear, &shares);
    }
}

pub fn nunique(target: &Target, dtypes: &[DType]) {
    let engine = target.engine();
    let mut policies = POLICIES.into_iter().cycle();
    for_each_sample(engine, dtypes, |_, sample| {
        check_grouped_counts(engine, sample);
        let nulls = policies.next().unwrap();
        let wanted = counts([distinct_count(&sample.data, &sample.all_rows(), nulls)]);
        let got = reduce(engine, &sample.table[1], &Aggregation::nunique(nulls));
        check(engine, got, &wanted, None, format_args!("{nulls:?} of {}", sample.what));
    });
}

fn counts(counts: impl IntoIterator<Item = usize>) -> Data {
    Data::integers(DType::INT32, counts.into_iter().map(|count| count as i128))
}

pub(super) fn check_grouped_counts(engine: &Engine, sample: &Sample) {
    let got = group_by(engine, &sample.table, &POLICIES.map(Aggregation::nunique));
    for (got, nulls) in succeed(got, &sample.what).into_iter().zip(POLICIES) {
        let wanted =
            counts(sample.groups.iter().map(|rows| distinct_count(&sample.data, rows, nulls)));
        check(engine, Ok(got), &wanted, None, format_args!("grouped {nulls:?} of {}", sample.what));
    }
}

/// Only a null at the top is left out, and nulls inside equal each other.
pub fn nunique_of_nested_values(target: &Target) {
    let (engine, rng) = (target.engine(), &mut Rng::with_seed(4));
    for nested in crate::nested::types() {
        let (groups, keys) = shuffled_groups(engine, rng, &[1, 5, 40, 200]);
        let rows = nested.random_rows(rng, keys.rows(), 20);
        let table = [keys, nested.upload(engine, rng, &rows, 2)];
        let got = group_by(engine, &table, &POLICIES.map(Aggregation::nunique));
        for (got, nulls) in succeed(got, format_args!("{nested:?}")).into_iter().zip(POLICIES) {
            let count = |group: &Vec<usize>| {
                let mut trees: Vec<_> = group.iter().map(|&row| &rows[row]).collect();
                trees.retain(|tree| nulls == NullPolicy::Include || **tree != Tree::Null);
                trees.sort_by(|a, b| a.compare(b, Ordering::Less, false));
                trees.dedup_by(|a, b| a.compare(b, Ordering::Less, false).is_eq());
                trees.len()
            };
            check(
                engine,
                Ok(got),
                &counts(groups.iter().map(count)),
                None,
                format_args!("{nested:?}"),
            );
        }
    }
}

pub fn refusals(target: &Target) {
    let engine = target.engine();
    let (tdigest, merge) =
        (Aggregation::tdigest(5).unwrap(), Aggregation::merge_tdigest(5).unwrap());
    let (keys, doubles) =
        (upload(engine, DType::INT32, &[7]), upload(engine, DType::FLOAT64, &[0.5]));
    let refused = |column: &Column, aggregation: &Aggregation| {
        let text = format!("{} of {}", aggregation.kind().name(), column.type_name());
        let grouped =
            group_by(engine, &[keys.clone(), column.clone()], std::slice::from_ref(aggregation));
        check_error(grouped, "Unsupported", &format!("group-by does not support {text}"), &text);
        let reduced = reduce(engine, column, aggregation);
        check_error(reduced, "Unsupported", &format!("reduction does not support {text}"), &text);
    };
    let digests = reduce(engine, &doubles, &tdigest).unwrap();
    for column in
        [upload(engine, times()[0], &[1]), upload(engine, times()[1], &[1]), digests.clone()]
    {
        [Aggregation::MEDIAN, quartiles(), tdigest.clone()]
            .iter()
            .for_each(|kind| refused(&column, kind));
        let got = engine.quantile(&column, QuantileMethod::Linear, &[0.5]);
        check_error(got, "Unsupported", &column.type_name(), "quantile");
    }
    let mut fields = engine.children(&digests).unwrap();
    fields[2] = keys.clone();
    for column in [doubles.clone(), engine.make_struct(1, &fields).unwrap()] {
        refused(&column, &merge);
        let got = engine.approx_percentile(&column, &doubles);
        check_error(got, "Unsupported", &column.type_name(), "approxPercentile");
    }
    for share in [-0.1, 1.5, f64::NAN] {
        let got = engine.quantile(&doubles, QuantileMethod::Linear, &[0.5, share]);
        check_error(got, "InvalidArgument", &format!("quantile 1 is {share}"), share);
        let got =
            engine.approx_percentile(&digests, &upload(engine, DType::FLOAT64, &[0.5, share]));
        check_error(got, "InvalidArgument", &format!("percentile 1 is {share}"), share);
    }
    check_error(engine.approx_percentile(&digests, &keys), "InvalidArgument", "FLOAT64", "INT32");

    let many = engine.repeat(&doubles, 1 << 16).unwrap();
    let got = engine.approx_percentile(&engine.repeat(&digests, 1 << 15).unwrap(), &many);
    check_error(got, "SizeOverflow", "2147483648 percentiles", "too many percentiles");
}
