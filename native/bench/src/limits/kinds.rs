//! Limits that hold for every kind.

use anyhow::{Context as _, Result, ensure};
use warpfold::{
    Aggregation, Column, Context, DType, Engine, GroupBy, GroupedValues, Kind, OnOverflow, Sequence,
};

use super::trial::Trial;
use crate::check::Groups;
use crate::data::{DOUBLES, Input, Key, Spread, Values};
use crate::measure::download;
use crate::sums::measure_request;
use crate::upload::upload;

/// The kinds' own answers are checked by their cases and tests; here it is the groups that are.
pub fn giant_group(trial: &mut Trial) -> Result<()> {
    let (engine, rows) = (trial.engine, trial.rows);
    let even = trial.uniform(1_000_000);
    let giant = Key { spread: Spread::Skewed { common: 1, one_in: 10 }, ..even };
    let keyed = |key| {
        upload(engine, Input::Key(key), rows).map(|column| (column, Groups::new(&[key], rows)))
    };
    let (even, giant) = (keyed(even)?, keyed(giant)?);
    let longs = upload(engine, Input::Values(Values::Longs), rows)?;
    let doubles = upload(engine, Input::Values(DOUBLES), rows)?;
    for &kind in Kind::ALL.iter().filter(|kind| kind.is_allowed_in(Context::GroupBy)) {
        let values = input(engine, kind, &longs, &doubles)?;
        let aggregations = vec![(1, aggregation(kind)?)];
        let request = GroupBy { keys: vec![0], aggregations, ..GroupBy::default() };
        let [even, giant] = [&even, &giant].map(|(keys, groups)| {
            measure_request(engine, &[keys.clone(), values.clone()], &request, trial.clock, |got| {
                let found = groups.identify(&download(engine, &got[..1])?)?.len();
                ensure!(
                    found == groups.present_count() && found == got[1].rows(),
                    "{found} groups"
                );
                Ok(())
            })
            .context(kind.name())
        });
        trial.compare(kind.name(), &giant?, &even?, 2.0);
    }
    Ok(())
}

fn aggregation(kind: Kind) -> warpfold::Result<Aggregation> {
    use Kind::*;
    let (integers, doubles): (&[i64], &[f64]) = match kind {
        Count | WideCount | NUnique | CollectList | Regression => (&[0], &[]),
        MinBy | MaxBy | Mode => (&[0, 0], &[]),
        TopK | BottomK => (&[0, 10], &[]),
        Moments => (&[4], &[]),
        ApproxNUnique => (&[0], &[0.05]),
        ApproxQuantile => (&[0, 10_000], &[0.5]),
        Variance | Std | Covariance | BitwiseAgg => (&[1], &[]),
        Quantile => (&[0], &[0.1, 0.9]),
        NthElement | MergeSets => (&[1, 1], &[]),
        CollectSet => (&[0, 1, 1], &[]),
        TDigest | MergeTDigest => (&[100], &[]),
        Product => return Ok(Aggregation::PRODUCT.with_overflow(OnOverflow::Wrap)),
        HostUdf => {
            let sums = |groups: &GroupedValues| groups.aggregate(&Aggregation::SUM);
            return Ok(Aggregation::host_udf(sums));
        }
        _ => (&[], &[]),
    };
    Aggregation::from_wire(kind.id(), integers, doubles)
}

/// A kind that merges gets the partial result of one value in each row.
fn input(
    engine: &Engine,
    kind: Kind,
    longs: &Column,
    doubles: &Column,
) -> warpfold::Result<Column> {
    use Kind::*;
    let rows = longs.rows();
    let ones = || engine.sequence(DType::INT64, Sequence::Integer { first: 1, step: 0 }, rows);
    let constant =
        |first| engine.sequence(DType::FLOAT64, Sequence::Float { first, step: 0.0 }, rows);
    let fields = |fields: &[Column]| engine.make_struct(rows, fields);
    let lists = |elements: &Column| {
        let offsets = Sequence::Integer { first: 0, step: 1 };
        engine.make_list(&engine.sequence(DType::INT32, offsets, rows + 1)?, elements)
    };
    match kind {
        MergeLists | MergeSets => lists(longs),
        MergeHistogram => lists(&fields(&[longs.clone(), ones()?])?),
        MergeM2 => fields(&[ones()?, doubles.clone(), constant(0.0)?]),
        Covariance | Correlation | CoMoments | Regression | MinBy | MaxBy => {
            fields(&[doubles.clone(), longs.clone()])
        }
        MergeTDigest => {
            let centroids = lists(&fields(&[doubles.clone(), constant(1.0)?])?)?;
            fields(&[centroids, doubles.clone(), doubles.clone()])
        }
        Mean | Variance | Std | M2 | Moments | Skewness | Kurtosis | Median | Quantile
        | TDigest => Ok(doubles.clone()),
        _ => Ok(longs.clone()),
    }
}
