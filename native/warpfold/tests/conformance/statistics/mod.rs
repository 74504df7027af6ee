//! MEDIAN, QUANTILE, NUNIQUE and t-digests, on groups of every size that a backend treats apart.

mod digests;
mod exact;

use fastrand::Rng;
use warpfold::{
    Aggregation, Column, DType, Engine, GroupBy, HostColumn, NullPolicy, QuantileMethod, Result,
};

use self::digests::{Digest, estimates};
pub use self::digests::{
    check_digests_of, check_merged_digests, digests, malformed_digests, merging, rank_error,
};
pub use self::exact::{many_quantiles, nunique, nunique_of_nested_values, quantiles, refusals};
use crate::support::{
    Data, Nulls, Target, any_value, extremes, random_data, sized, succeed, upload_slice,
};

/// Both sides of each size at which the GPU takes more threads, up to a block's and past it.
const SIZES: [usize; 23] = [
    1, 2, 7, 8, 9, 16, 17, 32, 33, 64, 65, 128, 129, 256, 257, 512, 513, 1024, 1025, 2048, 2049,
    4096, 4097,
];
/// The CPU splits a group of this size among its threads.
const GIANT: usize = 66_001;

#[derive(Clone, Copy, Debug)]
enum Variety {
    Any,
    /// A few values, the extremes among them.
    Few,
    /// Half of the rows hold one value.
    OneCommon,
}

/// Values in groups, whose keys are their places in `groups`.
struct Sample {
    data: Data,
    groups: Vec<Vec<usize>>,
    table: [Column; 2],
    what: String,
}

impl Sample {
    fn new(engine: &Engine, rng: &mut Rng, sizes: &[usize], data: Data) -> Self {
        let (groups, keys) = shuffled_groups(engine, rng, sizes);
        let (offset, dictionary) = (rng.choice([0, 3, 37]).unwrap(), rng.u8(..5) == 0);
        let table = [keys, upload_slice(engine, &data, offset, dictionary)];
        let what =
            format!("{data} in {} groups, from row {offset}, dictionary {dictionary}", sizes.len());
        Self { data, groups, table, what }
    }

    fn random(
        engine: &Engine,
        rng: &mut Rng,
        dtype: DType,
        (sizes, variety, nulls): (&[usize], Variety, Nulls),
    ) -> Self {
        let rows = sizes.iter().sum();
        let pool: Vec<_> = match variety {
            Variety::Any => random_data(rng, dtype, rows, Nulls::NoMask).values,
            Variety::Few => {
                let few = [extremes(dtype), vec![any_value(rng, dtype)]].concat();
                (0..rows).map(|_| few[rng.usize(..few.len())].clone()).collect()
            }
            Variety::OneCommon => {
                let common = any_value(rng, dtype);
                (0..rows)
                    .map(|_| if rng.bool() { common.clone() } else { any_value(rng, dtype) })
                    .collect()
            }
        };
        let data = Data { valid: nulls.mask(rng, rows), ..Data::new(dtype, pool) };
        let sample = Self::new(engine, rng, sizes, data);
        Self { what: format!("{}, {variety:?}, {nulls:?}", sample.what), ..sample }
    }

    /// The rows of the one group of a reduction.
    fn all_rows(&self) -> Vec<usize> {
        (0..self.data.rows()).collect()
    }
}

/// The rows of each group, and the column of their keys.
fn shuffled_groups(engine: &Engine, rng: &mut Rng, sizes: &[usize]) -> (Vec<Vec<usize>>, Column) {
    let mut keys: Vec<i32> = (0..).zip(sizes).flat_map(|(key, &size)| vec![key; size]).collect();
    rng.shuffle(&mut keys);
    let mut groups = vec![Vec::new(); sizes.len()];
    keys.iter().enumerate().for_each(|(row, &key)| groups[key as usize].push(row));
    (groups, upload(engine, DType::INT32, &keys))
}

fn upload<T: bytemuck::Pod>(engine: &Engine, dtype: DType, values: &[T]) -> Column {
    succeed(engine.upload(&HostColumn::from_values(dtype, values)), "uploading")
}

/// Calls `test` with samples of each type. Only the last type has a giant group, to save time.
fn for_each_sample(engine: &Engine, dtypes: &[DType], mut test: impl FnMut(&mut Rng, &Sample)) {
    use Nulls::{NoMask, Percent};
    let tiny: Vec<_> = (0..sized(700, 70)).map(|group| 1 + group % 5).collect();
    let giant = [3, sized(GIANT, 9001), 1, 40];
    for (index, &dtype) in dtypes.iter().enumerate() {
        let rng = &mut Rng::with_seed(index as u64);
        let mut shapes = vec![
            (&[1][..], Variety::Any, NoMask),
            (&[5, 4100], Variety::Any, Percent(100)),
            (&tiny, Variety::Any, Percent(40)),
            (&SIZES, Variety::Any, NoMask),
            (&SIZES, Variety::Few, Percent(10)),
        ];
        if index + 1 == dtypes.len() {
            shapes.push((&giant, Variety::OneCommon, Percent(20)));
            // Too few valid values for a sample to find any.
            shapes.push((&[4500, 5000], Variety::Any, Percent(99)));
        }
        for shape in shapes {
            let sample = Sample::random(engine, rng, dtype, shape);
            test(rng, &sample);
        }
    }
}

/// The results of aggregating column 1 by column 0. The groups must ascend unasked.
fn group_by(
    engine: &Engine,
    table: &[Column],
    aggregations: &[Aggregation],
) -> Result<Vec<Column>> {
    let aggregations = aggregations.iter().map(|aggregation| (1, aggregation.clone())).collect();
    let request = GroupBy { keys: vec![0], aggregations, ..GroupBy::default() };
    Ok(engine.group_by(table, &request)?.columns.split_off(1))
}

fn reduce(engine: &Engine, column: &Column, aggregation: &Aggregation) -> Result<Column> {
    engine.reduce(column, aggregation, None)
}

fn quartiles() -> Aggregation {
    Aggregation::quantile(QuantileMethod::Linear, &[0.25, 0.5, 0.75]).unwrap()
}

/// Each kind gives the types of a full input: no rows in a group-by, and one in a reduction.
pub fn no_rows(target: &Target) {
    let engine = target.engine();
    let digest = "STRUCT<LIST<STRUCT<FLOAT64, FLOAT64>>, FLOAT64, FLOAT64>";
    let (keys, values) = (Column::empty(DType::INT32), Column::empty(DType::INT16));
    let table = [keys.clone(), values.clone()];
    let no_digests =
        group_by(engine, &table, &[Aggregation::tdigest(10).unwrap()]).unwrap().remove(0);
    for (input, aggregation, type_name, nulls) in [
        (&values, Aggregation::MEDIAN, "FLOAT64", 1),
        (&values, quartiles(), "LIST<FLOAT64>", 1),
        (&values, Aggregation::nunique(NullPolicy::Include), "INT32", 0),
        (&values, Aggregation::tdigest(10).unwrap(), digest, 0),
        (&no_digests, Aggregation::merge_tdigest(10).unwrap(), digest, 0),
    ] {
        let what = format!("{aggregation:?}");
        let table = [keys.clone(), input.clone()];
        let grouped = succeed(group_by(engine, &table, std::slice::from_ref(&aggregation)), &what);
        assert_eq!((grouped[0].type_name().as_str(), grouped[0].rows()), (type_name, 0), "{what}");
        let reduced = succeed(reduce(engine, input, &aggregation), &what);
        assert_eq!((reduced.type_name().as_str(), reduced.rows()), (type_name, 1), "{what}");
        assert_eq!(engine.null_count(&reduced), Ok(nulls), "{what}");
        if type_name == digest {
            assert_eq!(Digest::download(engine, &reduced), [Digest::default()]);
            assert_eq!(estimates(engine, &reduced, &[0.5]), [None]);
        } else if nulls == 0 {
            assert_eq!(engine.download(&reduced).unwrap().values::<i32>(), [0]);
        }
    }
    let none =
        engine.approx_percentile(&no_digests, &upload(engine, DType::FLOAT64, &[0.5])).unwrap();
    assert_eq!((none.type_name().as_str(), none.rows()), ("LIST<FLOAT64>", 0));
    let quantiles = engine.quantile(&values, QuantileMethod::Lower, &[0.0, 1.0]).unwrap();
    assert_eq!((quantiles.rows(), engine.null_count(&quantiles)), (2, Ok(2)));
}

/// Enough rows for the GPU to split a piece twice. The values are the numbers below `rows / 2`,
/// each of them twice and in no order, so the answers need no sorting.
pub fn millions_of_rows(target: &Target) {
    let (engine, half) = (target.engine(), sized(1_250_000, 20_000_i64));
    let spacing = 1 << 20;
    let values: Vec<_> = (0..2 * half).map(|row| row * 1_000_003 % half * spacing).collect();
    let column = upload(engine, DType::INT64, &values);
    let download = |result: Result<Column>| engine.download(&result.unwrap()).unwrap();

    let shares = [0.0, 0.001, 0.5, 0.77, 1.0];
    let wanted = shares.map(|share| ((share * (2 * half - 1) as f64) as i64 / 2 * spacing) as f64);
    assert_eq!(
        download(engine.quantile(&column, QuantileMethod::Lower, &shares)).values::<f64>(),
        wanted
    );
    let count = download(reduce(engine, &column, &Aggregation::nunique(NullPolicy::Exclude)));
    assert_eq!(count.values::<i32>(), [half as i32]);

    let digest = reduce(engine, &column, &Aggregation::tdigest(300).unwrap()).unwrap();
    let mut before = 0;
    for &(mean, weight) in &Digest::download(engine, &digest)[0].centroids {
        let ranks = before..before + weight as i64;
        before = ranks.end;
        let exact = ranks.map(|rank| rank / 2).sum::<i64>() as f64 * spacing as f64 / weight;
        assert!((mean - exact).abs() <= 1e-9 * exact, "{mean}, not {exact}, before rank {before}");
    }
    assert_eq!(before, 2 * half);
}

/// Launches every kernel, with teams below a warp and above one, in few calls.
pub fn every_kernel(target: &Target) {
    let (engine, rng) = (target.engine(), &mut Rng::with_seed(1));
    let shape = (&[3, 100, 1500, 4500][..], Variety::OneCommon, Nulls::Percent(10));
    let sample = Sample::random(engine, rng, DType::FLOAT64, shape);
    exact::check_grouped_quantiles(engine, &sample, QuantileMethod::Linear, &[0.1, 0.5]);
    exact::check_grouped_counts(engine, &sample);
    let made = digests::check_made(engine, &sample, 2500);
    digests::check_merged(engine, &made, &[vec![0, 1, 2, 3]], 20, &sample.what);
    assert!(estimates(engine, &made, &[0.5]).iter().all(Option::is_some));
}
