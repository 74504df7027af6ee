//! Folds that take a filter as a mask.

use fastrand::Rng;
use warpfold::{
    Aggregation, Column, DType, Engine, GroupBy, GroupByOptions, GroupScan, NullPolicy,
};

use crate::accuracy::{self, hard_for_sums, reproducible_request};
use crate::nested::tree::Tree;
use crate::streaming::{Feed, check_with_reference};
use crate::support::Nulls::{NoMask, Percent};
use crate::support::{
    Data, RAMP, Target, Value, check, check_error, sized, succeed, upload_all, upload_slice,
};
use crate::workload::{Spread, Workload, check_group_by};

/// True in about this share of the rows. Its nulls have true under them too.
fn mask(seed: u64, rows: usize, percent: u8) -> Data {
    let rng = &mut Rng::with_seed(seed);
    let values = Data::integers(DType::BOOL8, (0..rows).map(|_| (rng.u8(..100) < percent).into()));
    Data { valid: Percent(10).mask(rng, rows), ..values }
}

fn kinds() -> Vec<Aggregation> {
    let counts = [NullPolicy::Include, NullPolicy::Exclude].map(Aggregation::count);
    [Aggregation::SUM, Aggregation::MEAN, Aggregation::ARG_MAX].into_iter().chain(counts).collect()
}

/// The table ends in the mask. The values that it hides would overflow any sum.
fn filtered(workload: &Workload, percent: u8) -> (Vec<Data>, GroupBy) {
    let (mut table, mut request) = (workload.table(), workload.request());
    let mask = mask(workload.seed, workload.rows, percent);
    for row in (0..workload.rows).filter(|&row| mask.get(row) != Some(&Value::Int(1))) {
        table[workload.keys.len()].values[row] = Value::Int(i64::MAX.into());
    }
    request.options.filter = Some(table.len());
    table.push(mask);
    (table, request)
}

pub fn group_by(target: &Target, key: DType, has_null_keys: bool, ignore_null_keys: bool) {
    let rounds = [
        (sized(30_000, 2000), 2500, Spread::Clustered, 50),
        (3000, 40, Spread::Uniform, 3),
        (100, 7, Spread::Uniform, 0),
        (2000, 5, Spread::Skewed, 100),
        (0, 1, Spread::Uniform, 50),
    ];
    for (seed, (rows, groups, spread, percent)) in (0..).zip(rounds) {
        let keys = vec![(key, if has_null_keys { Percent(5) } else { NoMask })];
        let values = vec![(DType::INT64, Percent(10), kinds())];
        let options =
            GroupByOptions { ignore_null_keys, keys_sorted: seed == 0, ..Default::default() };
        let workload =
            Workload { seed, rows, groups, spread, keys, values, options, ..Workload::default() };
        let ((table, request), engine) = (filtered(&workload, percent), target.engine());
        let upload = |data| upload_slice(engine, data, 3 * seed as usize, seed == 3);
        let columns: Vec<_> = table.iter().map(upload).collect();
        check_group_by(engine, &table, &columns, &request, &format!("{percent}% kept"));
    }
}

/// The CPU folds these from lists of each group's rows, and leaves the dropped rows in place.
pub fn few_groups(target: &Target) {
    let rounds = [(1, Spread::Uniform), (4, Spread::Clustered), (8, Spread::Skewed)];
    let rounds = rounds.into_iter().chain([(300, Spread::Shifting), (40, Spread::Stragglers)]);
    for (seed, (groups, spread)) in (0..).zip(rounds) {
        let keys = vec![(DType::INT8, NoMask), (DType::STRING, Percent(5))];
        let extremes = vec![Aggregation::MIN, Aggregation::MAX];
        let values = vec![
            (DType::INT64, NoMask, kinds()),
            (DType::INT32, Percent(10), kinds()),
            (DType::INT16, NoMask, kinds()),
            (DType::STRING, NoMask, extremes),
        ];
        let (rows, longest) = (sized(20_000, 5000), 1);
        let workload =
            Workload { seed, rows, groups, spread, longest, keys, values, ..Workload::default() };
        let (table, request) = filtered(&workload, 97);
        check_group_by(target.engine(), &table, &upload_all(target.engine(), &table), &request, "");
    }
}

pub fn streams(target: &Target) {
    let (keys, values) = (vec![(DType::INT64, Percent(1))], vec![(DType::INT64, NoMask, kinds())]);
    let workload = Workload { rows: 3000, groups: 150, keys, values, ..Workload::default() };
    let (table, request) = filtered(&workload, 30);
    check_with_reference(target.engine(), &table, &request, &[Feed(40, None), Feed(3, Some(9000))]);

    // A large value that is filtered out must not decide where the others are cut.
    let mut table = accuracy::table(0, 48, Spread::Uniform, &[(DType::FLOAT64, hard_for_sums)]);
    table.push(mask(1, table[0].rows(), 2));
    let mut request = reproducible_request();
    request.options.filter = Some(2);
    check_with_reference(target.engine(), &table, &request, &[Feed(4, None)]);
}

fn rows_of(engine: &Engine, columns: warpfold::Result<Vec<Column>>) -> Vec<Vec<Tree>> {
    let rows = |column| Tree::rows_of(&succeed(engine.download(column), "downloading"));
    succeed(columns, "folding").iter().map(rows).collect()
}

/// For the kinds, keys and contexts whose unfiltered answers other tests check.
pub fn equals_filtering_first(target: &Target) {
    let engine = target.engine();
    let whole_groups = [
        Aggregation::MEDIAN,
        Aggregation::nth(-1, NullPolicy::Include),
        Aggregation::collect_list(NullPolicy::Include),
        Aggregation::wide_count(NullPolicy::Include),
        Aggregation::MIN,
    ];
    let mut all = [&kinds()[..], &whole_groups].concat();
    all.retain(|of| *of != Aggregation::ARG_MAX);
    let (keys, values) = (vec![(DType::INT16, Percent(5))], vec![(DType::INT64, Percent(20), all)]);
    let workload = Workload { rows: 2000, groups: 30, keys, values, ..Workload::default() };
    for percent in [40, 0] {
        let (table, mut request) = filtered(&workload, percent);
        let mut table = upload_all(engine, &table);
        table.push(succeed(engine.make_struct(workload.rows, &table[..1]), "a struct"));
        let kept = succeed(engine.filter(&table, &table[2]), "filtering");
        for key in [0, 3] {
            request.keys = vec![key];
            let plain = GroupBy { options: GroupByOptions::default(), ..request.clone() };
            let grouped =
                |table, of| rows_of(engine, engine.group_by(table, of).map(|of| of.columns));
            assert_eq!(grouped(&table, &request), grouped(&kept, &plain), "key {key}");
        }
        let sums = [(1, GroupScan::Running(Aggregation::SUM))];
        let scanned =
            |table, options| rows_of(engine, engine.scan_groups(table, &[0], options, &sums));
        assert_eq!(scanned(&table, &request.options), scanned(&kept, &GroupByOptions::default()));
        for (_, of) in &request.aggregations {
            let got = engine.reduce_where(&table[1], &table[2], of, None);
            let [got, wanted] = [got, engine.reduce(&kept[1], of, None)]
                .map(|result| rows_of(engine, result.map(|column| vec![column])));
            assert_eq!(got, wanted, "{of:?} of {percent}%");
        }
    }
}

pub fn copies_no_column(target: &Target) {
    let engine = &target.own_engine(|settings| settings.threads = Some(2));
    let rows = sized(20_000_000, 2_000_000);
    // A ramp of bytes wraps, so the mask is false in each 256th row, which has the key 0.
    let [keys, values] = [DType::UINT8, DType::INT64]
        .map(|dtype| succeed(engine.sequence(dtype, RAMP, rows), "a ramp"));
    let mask = succeed(engine.cast(&keys, DType::BOOL8), "the mask");
    let options = GroupByOptions { filter: Some(2), ..GroupByOptions::default() };
    let request = GroupBy { keys: vec![0], aggregations: vec![(1, Aggregation::SUM)], options };
    let before = engine.memory().live_bytes();
    engine.memory().take_peak();
    let total = engine.reduce_where(&values, &mask, &Aggregation::SUM, None);
    let grouped = succeed(engine.group_by(&[keys, values, mask], &request), "grouping");
    let scratch = engine.memory().take_peak() - before;
    assert!(scratch < 4 * rows, "{rows} values of 8 bytes took {scratch} bytes");
    assert_eq!(grouped.columns[0].rows(), 255);
    let wanted = (0..rows as i128).filter(|row| row % 256 != 0).sum();
    check(engine, total, &Data::integers(DType::INT64, [wanted]), None, "the total");
}

pub fn refusals(target: &Target) {
    let engine = target.engine();
    let table = [Data::integers(DType::INT32, [1, 2]).upload(engine)];
    for (filter, text) in [(1, "the filter column is 1"), (0, "the mask is INT32")] {
        let options = GroupByOptions { filter: Some(filter), ..GroupByOptions::default() };
        let request = GroupBy { keys: vec![0], aggregations: vec![], options };
        check_error(engine.group_by(&table, &request), "InvalidArgument", text, text);
    }
    let (short, text) = (mask(0, 1, 50).upload(engine), "the mask has 1 rows");
    let sum = engine.reduce_where(&table[0], &short, &Aggregation::SUM, None);
    check_error(sum, "InvalidArgument", text, text);
}
