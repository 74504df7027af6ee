//! The operations of each family. A new kind is found by itself; a new operation needs a line here.

use warpfold::expr::{Arithmetic, Comparison, Expr, Rules, Type};
use warpfold::shuffle::Route;
use warpfold::{
    Aggregation, BinaryOp, BitCount, Bound, Column, Context, DType, DateField, Engine, Frame,
    GroupBy, GroupByOptions, GroupScan, HostColumn, JoinStrategy, Keep, Kind, LeadingRows, MapKind,
    NullEquality, NullPolicy, OnOverflow, Operand, OrderBy, OverWindow, QuantileMethod,
    ReplacePolicy, Result, RoundMode, RunReduction, RunsRequest, ScanType, SearchSide, Sequence,
    SpillOptions, StreamingGroupBy, TypeId, UnaryOp, WindowOrder, Windows,
};

use crate::inputs::{Inputs, aggregation};

/// Is given each operation with its name. An operation gives the same result every time.
pub type Visit<'a> = dyn FnMut(&str, &dyn Fn() -> Result<Vec<Column>>) + 'a;
pub type Family = fn(&Engine, &Inputs, &mut Visit);

fn one(column: Result<Column>) -> Result<Vec<Column>> {
    column.map(|column| vec![column])
}

fn each_column(inputs: &Inputs, mut with: impl FnMut(&str, &Column)) {
    for column in
        [&inputs.longs, &inputs.strings, &inputs.dictionary, &inputs.lists, &inputs.structs]
    {
        with(&column.type_name(), column);
    }
}

/// Each kind of a context, with each column that it is tried on.
fn each_kind(
    engine: &Engine,
    inputs: &Inputs,
    context: Context,
    mut with: impl FnMut(&str, &Aggregation, &Column),
) {
    for &kind in Kind::ALL.iter().filter(|kind| kind.is_allowed_in(context)) {
        for column in inputs.values_for(engine, kind).unwrap() {
            let name = format!("{context:?} {} of {}", kind.name(), column.type_name());
            with(&name, &aggregation(kind), &column);
        }
    }
}

fn by_first_column(aggregations: &[Aggregation]) -> GroupBy {
    let aggregations = aggregations.iter().map(|aggregation| (1, aggregation.clone())).collect();
    let options = GroupByOptions { sorted_output: true, ..GroupByOptions::default() };
    GroupBy { keys: vec![0], aggregations, options }
}

/// The live bytes also show that an exported array is released when its import fails.
pub fn arrow(engine: &Engine, inputs: &Inputs, visit: &mut Visit) {
    let mut round_trip = |of: &str, column: &Column| {
        visit(&format!("export and import {of}"), &|| {
            let (schema, array) = engine.export_arrow(column, "x")?;
            // SAFETY: the structs are as exported.
            one(unsafe { engine.import_arrow(&schema, array) })
        });
    };
    round_trip("BOOL8", &engine.is_null(&inputs.longs).unwrap());
    each_column(inputs, round_trip);
}

pub fn copying(engine: &Engine, inputs: &Inputs, visit: &mut Visit) {
    let mask = engine.is_null(&inputs.doubles).unwrap();
    each_column(inputs, |of, column| {
        let (host, first) = (engine.download(column).unwrap(), engine.slice(column, 0..1).unwrap());
        let table = [column.clone()];
        visit(&format!("upload {of}"), &|| one(engine.upload(&host)));
        visit(&format!("compact {of}"), &|| one(engine.compact(column)));
        visit(&format!("concatenate {of}"), &|| {
            one(engine.concatenate(&[first.clone(), column.clone()]))
        });
        visit(&format!("repeat {of}"), &|| one(engine.repeat(&first, inputs.rows)));
        visit(&format!("gather {of}"), &|| engine.gather(&table, &inputs.keys));
        visit(&format!("filter {of}"), &|| engine.filter(&table, &mask));
        visit(&format!("shuffle {of}"), &|| {
            let arranged =
                engine.partition(&table, Route::Hash(std::slice::from_ref(&inputs.strings)), 7)?;
            engine.write_records(&arranged, &mut |_| Ok(())).map(|()| arranged.columns)
        });
    });
    let ramp = Sequence::Integer { first: 1, step: 2 };
    visit("sequence", &|| one(engine.sequence(DType::INT64, ramp, inputs.rows)));
    visit("encode", &|| one(engine.dictionary_encode(&inputs.strings)));
    visit("make a list", &|| one(engine.make_list(&inputs.offsets, &inputs.dictionary)));
    visit("list offsets", &|| one(engine.list_offsets(&inputs.lists)));
    let value = engine.upload(&HostColumn::from_strings(["none"])).unwrap();
    visit("replace nulls", &|| one(engine.replace_nulls(&inputs.strings, &value)));
}

pub fn elementwise(engine: &Engine, inputs: &Inputs, visit: &mut Visit) {
    for column in [&inputs.longs, &inputs.doubles, &inputs.decimals] {
        let of = column.dtype();
        visit(&format!("round {of}"), &|| {
            one(engine.round(column, -1, RoundMode::HalfEven, OnOverflow::Fail))
        });
        visit(&format!("cast {of}"), &|| one(engine.cast(column, DType::FLOAT32)));
    }
    visit("count bits", &|| one(engine.count_bits(&inputs.longs, BitCount::Ones)));
    visit("is null", &|| one(engine.is_null(&inputs.structs)));
}

pub fn expressions(engine: &Engine, inputs: &Inputs, visit: &mut Visit) {
    let Inputs { longs, decimals, strings, dictionary, structs, lists, .. } = inputs;
    let table = [longs, decimals, strings, dictionary, structs, lists].map(Column::clone);
    let [long, decimal, text, key, pair, list] = std::array::from_fn(|at| Expr::stored(&table, at));
    let (rules, int) = (&Rules::default(), |value| Expr::integer(value, &Type::INT).unwrap());
    let listed: Vec<_> = (0..20).map(int).collect();
    let is_listed = long.is_in(&listed, rules).unwrap();
    let is_like = key.like("%1_", '\\').unwrap();
    let joined = Expr::concat(&[text.clone(), Expr::string("-").unwrap(), key.clone()]).unwrap();
    let chosen = Expr::case(&[(is_listed.clone(), pair.clone())], None, rules).unwrap();
    for (name, expr) in [
        ("a product", decimal.arithmetic(Arithmetic::Multiply, &long, rules)),
        ("a part of a string", text.substring(&int(2), &int(7))),
        ("a concatenation", Ok(joined.clone())),
        ("the hash of a concatenation", Expr::murmur3(&[joined], 42)),
        ("a part of a dictionary's string", key.substring(&int(-3), &int(2))),
        ("a struct", Expr::make_struct(&[("chosen", chosen), ("list", list)])),
        (
            "a field",
            pair.field("1").and_then(|field| field.compare(Comparison::Less, &text, rules)),
        ),
    ] {
        let exprs = [expr.unwrap()];
        visit(&format!("evaluate {name}"), &|| engine.evaluate(&table, &exprs));
    }
    let predicate = is_listed.or(&is_like).unwrap();
    visit("filter by an expression", &|| engine.filter_by(&table, &predicate));
}

pub fn operators(engine: &Engine, inputs: &Inputs, visit: &mut Visit) {
    let Inputs { keys, runs, longs, doubles, decimals, strings, .. } = inputs;
    let condition = engine.is_null(doubles).unwrap();
    each_column(inputs, |of, column| {
        let first = engine.slice(column, 0..1).unwrap();
        let scalar = Operand::Scalar(&first);
        visit(&format!("compare {of}"), &|| {
            one(engine.binary_op(BinaryOp::Less, column, scalar, None))
        });
        visit(&format!("choose {of}"), &|| one(engine.if_else(&condition, scalar, column)));
        visit(&format!("replace {of}"), &|| one(engine.replace_nulls_by(column, column)));
        visit(&format!("is not null {of}"), &|| one(engine.is_not_null(column)));
    });
    visit("multiply", &|| one(engine.binary_op(BinaryOp::Mul, decimals, longs, None)));
    visit("floor", &|| one(engine.unary_op(UnaryOp::Floor, decimals)));
    visit("is NaN", &|| one(engine.is_nan(doubles)));
    let limit = engine.upload(&HostColumn::from_strings(["key 1"])).unwrap();
    visit("clamp", &|| one(engine.clamp(strings, &limit, &limit)));
    let encoded = engine.dictionary_encode(longs).unwrap();
    visit("bit cast", &|| one(engine.bit_cast(&encoded, DType::UINT64)));
    visit("list element", &|| one(engine.extract_list_element(&inputs.lists, keys)));
    for text in [strings, &inputs.dictionary] {
        visit("like", &|| one(engine.like(text, "k_y%1", None)));
        visit("starts with", &|| one(engine.starts_with(text, "key")));
        visit("ends with", &|| one(engine.ends_with(text, "1")));
        visit("contains", &|| one(engine.string_contains(text, "01")));
        visit("lengths", &|| one(engine.char_lengths(text)));
        visit("substring", &|| one(engine.substring(text, 2, Some(-1))));
        visit("substring by", &|| one(engine.substring_by(text, keys, runs)));
    }
    let days = engine.bit_cast(keys, DType::new(TypeId::TimestampDays, 0).unwrap()).unwrap();
    visit("month", &|| one(engine.date_field(&days, DateField::Month)));
    visit("chunk", &|| one(engine.extract_int32_chunk(decimals, DType::UINT32, 0)));
    visit("combine chunks", &|| {
        engine.combine_int64_sum_chunks(&vec![longs.clone(); 4], decimals.dtype())
    });
}

pub fn tables(engine: &Engine, inputs: &Inputs, visit: &mut Visit) {
    let counts = engine.cast(&engine.is_null(&inputs.longs).unwrap(), DType::INT64).unwrap();
    let count =
        |count: usize| one(engine.upload(&HostColumn::from_values(DType::INT64, &[count as i64])));
    each_column(inputs, |of, column| {
        let (table, order) = ([column.clone(), inputs.doubles.clone()], [0, 1].map(OrderBy::asc));
        let (sorted, nulls) = (engine.order_by(&table, &order).unwrap(), NullEquality::Unequal);
        visit(&format!("repeat {of}"), &|| engine.repeat_rows(&table, 2));
        visit(&format!("repeat {of} by counts"), &|| engine.repeat_rows_by(&table, &counts));
        visit(&format!("search {of}"), &|| {
            one(engine.search_sorted(&sorted, &table, &order, SearchSide::Upper))
        });
        visit(&format!("count {of}"), &|| {
            count(engine.distinct_count(column, NullPolicy::Exclude)?)
        });
        visit(&format!("count rows of {of}"), &|| count(engine.distinct_row_count(&table, nulls)?));
        visit(&format!("leading rows by {of}"), &|| {
            let (keys, order) = (vec![1], OrderBy::asc(0));
            let request = LeadingRows { keys, ignore_null_keys: false, order, k: 2, dense: true };
            one(engine.leading_rows(&table, &request))
        });
        visit(&format!("drop duplicates of {of}"), &|| {
            engine.drop_duplicates(&table, &[0], Keep::None, nulls)
        });
    });
}

pub fn joins(engine: &Engine, inputs: &Inputs, visit: &mut Visit) {
    let mut join = |of: &str, keys: &[Column], strategy| {
        // Few, since each may match many rows.
        let left: Vec<_> = keys.iter().map(|key| engine.slice(key, 0..4).unwrap()).collect();
        visit(&format!("full join of {of}"), &|| {
            let right = engine.hash_join_by(keys, NullEquality::Equal, strategy)?;
            Ok(engine.join_maps(&left, &right, MapKind::Full)?.into())
        });
        visit(&format!("anti join of {of}"), &|| {
            one(engine.anti_join_map(keys, &left, NullEquality::Unequal))
        });
    };
    for strategy in JoinStrategy::ALL {
        join(strategy.name(), &[inputs.keys.clone(), inputs.runs.clone()], Some(strategy));
    }
    each_column(inputs, |of, column| join(of, std::slice::from_ref(column), None));
}

pub fn sorting(engine: &Engine, inputs: &Inputs, visit: &mut Visit) {
    each_column(inputs, |of, column| {
        let table = [column.clone(), inputs.doubles.clone()];
        visit(&format!("sort by {of}"), &|| engine.order_by(&table, &[0, 1].map(OrderBy::asc)));
    });
    visit("sort lists", &|| one(engine.sort_lists(&inputs.lists, true, true)));
}

pub fn strategies(engine: &Engine, inputs: &Inputs, visit: &mut Visit) {
    let request = by_first_column(&[Aggregation::SUM, Aggregation::MIN, Aggregation::MEAN]);
    let table = [inputs.keys.clone(), inputs.doubles.clone()];
    for strategy in engine.strategies() {
        let mut request = request.clone();
        request.options.strategy = Some(strategy.to_string());
        visit(strategy, &|| Ok(engine.group_by(&table, &request)?.columns));
    }
    each_column(inputs, |of, column| {
        let table = [column.clone(), inputs.doubles.clone()];
        visit(&format!("group by {of}"), &|| Ok(engine.group_by(&table, &request)?.columns));
    });
    let options =
        GroupByOptions { keys_sorted: true, reproducible_sums: true, ..Default::default() };
    let (table, request) =
        ([inputs.runs.clone(), inputs.doubles.clone()], GroupBy { options, ..request });
    visit("sorted keys", &|| Ok(engine.group_by(&table, &request)?.columns));

    let mask = engine.cast(&inputs.runs, DType::BOOL8).unwrap();
    let table = [inputs.keys.clone(), inputs.doubles.clone(), mask];
    let options = GroupByOptions {
        filter: Some(2),
        keys_sorted: false,
        sorted_output: true,
        ..request.options.clone()
    };
    let filtered = GroupBy { options, ..request };
    visit("a filter", &|| Ok(engine.group_by(&table, &filtered)?.columns));
    visit("a filtered sum", &|| {
        one(engine.reduce_where(&table[1], &table[2], &Aggregation::SUM, None))
    });

    // These totals fit, but only a second, exact fold can tell.
    let huge: Vec<_> = (0..inputs.rows).map(|row| [i64::MAX, -i64::MAX, 1][row % 3]).collect();
    let huge = engine.upload(&HostColumn::from_values(DType::INT64, &huge)).unwrap();
    let (table, sums) = ([inputs.runs.clone(), huge], by_first_column(&[Aggregation::SUM]));
    visit("huge terms", &|| Ok(engine.group_by(&table, &sums)?.columns));
}

/// A quarter of the kinds, since the GPU compiles kernels for each.
pub fn grouping<const QUARTER: i32>(engine: &Engine, inputs: &Inputs, visit: &mut Visit) {
    each_kind(engine, inputs, Context::GroupBy, |name, kind, column| {
        let table = [inputs.keys.clone(), column.clone()];
        let request = by_first_column(std::slice::from_ref(kind));
        if kind.kind().id() % 4 == QUARTER {
            visit(name, &|| Ok(engine.group_by(&table, &request)?.columns));
        }
    });
}

pub fn reductions(engine: &Engine, inputs: &Inputs, visit: &mut Visit) {
    each_kind(engine, inputs, Context::Reduction, |name, kind, column| {
        // A reduction merges the entries of histograms, not lists of them.
        let mut column = column.clone();
        if kind.kind() == Kind::MergeHistogram {
            column = engine.children(&column).unwrap().remove(0);
        }
        visit(name, &|| one(engine.reduce(&column, kind, None)));
    });
    let nulls = NullPolicy::Include;
    each_kind(engine, inputs, Context::SegmentedReduction, |name, kind, column| {
        visit(name, &|| one(engine.segmented_reduce(column, &inputs.offsets, kind, nulls, None)));
    });
    visit("lists", &|| one(engine.list_reduce(&inputs.lists, &Aggregation::SUM, nulls, None)));
    let sums = RunsRequest::new(RunReduction::Of(Aggregation::SUM));
    visit("by key", &|| Ok(engine.reduce_by_key(&inputs.runs, &inputs.doubles, &sums)?.into()));
    let lengths = engine.slice(&inputs.runs, 0..inputs.rows / 20).unwrap();
    let lengths = engine.count_bits(&lengths, BitCount::Ones).unwrap();
    let ragged = RunsRequest { shape: vec![20, inputs.rows / 20], ..sums };
    visit("ragged", &|| one(engine.ragged_reduce(&inputs.doubles, &lengths, &ragged)));
}

pub fn quantiles(engine: &Engine, inputs: &Inputs, visit: &mut Visit) {
    visit("of a column", &|| {
        one(engine.quantile(&inputs.doubles, QuantileMethod::Linear, &[0.1, 0.9]))
    });
    let digests = inputs.values_for(engine, Kind::MergeTDigest).unwrap();
    let percentiles = engine.upload(&HostColumn::from_values(DType::FLOAT64, &[0.5])).unwrap();
    visit("of digests", &|| one(engine.approx_percentile(&digests[0], &percentiles)));
}

pub fn scans(engine: &Engine, inputs: &Inputs, visit: &mut Visit) {
    each_kind(engine, inputs, Context::Scan, |name, kind, column| {
        visit(name, &|| one(engine.scan(column, kind, ScanType::Inclusive, NullPolicy::Exclude)));
    });
    let by_key = |column: &Column, scan| {
        let table = [inputs.keys.clone(), column.clone()];
        engine.scan_groups(&table, &[0], &GroupByOptions::default(), &[(1, scan)])
    };
    each_kind(engine, inputs, Context::GroupByScan, |name, kind, column| {
        visit(name, &|| by_key(column, GroupScan::Running(kind.clone())));
    });
    let policy = ReplacePolicy::Following;
    visit("fill nulls", &|| one(engine.fill_nulls(&inputs.strings, policy)));
    visit("fill nulls by key", &|| by_key(&inputs.longs, GroupScan::FillNulls(policy)));
}

pub fn windows(engine: &Engine, inputs: &Inputs, visit: &mut Visit) {
    let over = |column: &Column, kind: &Aggregation, keys: &[usize], frame: &Frame| {
        let aggregations = vec![OverWindow::new(1, kind.clone(), frame.clone())];
        let table = [inputs.runs.clone(), column.clone()];
        engine.windows(&table, &Windows { keys: keys.into(), aggregations })
    };
    each_kind(engine, inputs, Context::Window, |name, kind, column| {
        visit(name, &|| over(column, kind, &[0], &Frame::rows(2, 1)));
    });
    let order = vec![WindowOrder { column: 0, descending: false }];
    let frames = [
        Frame::rows(5000, 0),
        Frame { order, ..Frame::rows(30, 2) },
        Frame { preceding: Bound::Unbounded, ..Frame::rows(1, 0) },
        Frame { preceding: Bound::PerRow(0), following: Bound::PerRow(0), order: Vec::new() },
    ];
    for frame in &frames {
        visit(&format!("{frame:?}"), &|| over(&inputs.doubles, &Aggregation::SUM, &[], frame));
    }
    visit("scattered groups", &|| {
        let aggregations = vec![OverWindow::new(1, Aggregation::ARG_MAX, Frame::rows(2, 1))];
        let table = [inputs.keys.clone(), inputs.doubles.clone()];
        engine.windows(&table, &Windows { keys: vec![0], aggregations })
    });
}

pub fn streaming(engine: &Engine, inputs: &Inputs, visit: &mut Visit) {
    let stream = |table: &[Column], request: &GroupBy, memory_budget| {
        let options = SpillOptions { memory_budget, ..SpillOptions::default() };
        let mut stream = StreamingGroupBy::new(engine, request.clone(), options)?;
        stream.add(table)?;
        stream.add(table)?;
        stream.finish()
    };
    use Kind::*;
    let kinds = [Mean, Variance, SumOverflow, ArgMin, NthElement, Count].map(aggregation);
    let table = [inputs.keys.clone(), inputs.decimals.clone()];
    visit("in memory", &|| stream(&table, &by_first_column(&kinds), None));
    let mut sums = by_first_column(&[Aggregation::SUM]);
    let few_keys = engine.count_bits(&inputs.keys, BitCount::Ones).unwrap();
    visit("spilled", &|| stream(&[few_keys.clone(), inputs.longs.clone()], &sums, Some(300)));
    let kinds = [Median, CollectSet, NUnique, Histogram].map(aggregation);
    let table = [inputs.structs.clone(), inputs.doubles.clone()];
    visit("whole groups", &|| stream(&table, &by_first_column(&kinds), None));
    let kinds = [Mode, TopK, ApproxNUnique].map(aggregation);
    visit("stages", &|| {
        stream(&[few_keys.clone(), inputs.longs.clone()], &by_first_column(&kinds), None)
    });
    visit("thinned sketches", &|| {
        use warpfold::AggregationStage::{Final, Merge, Partial};
        let of = |stage| aggregation(ApproxQuantile).in_stage(stage);
        let state = engine.reduce(&inputs.longs, &of(Partial)?, None)?;
        let merged = engine.reduce(&engine.repeat(&state, 9)?, &of(Merge)?, None)?;
        one(engine.reduce(&merged, &of(Final)?, None))
    });
    // Among many rows these lists are large enough to be halved when an allocation fails.
    let lists = by_first_column(&[aggregation(CollectList)]);
    visit("spilled lists", &|| {
        let mut stream = StreamingGroupBy::new(engine, lists.clone(), SpillOptions::default())?;
        for values in [&inputs.longs, &engine.cast(&inputs.runs, DType::INT64)?] {
            stream.add(&[few_keys.clone(), values.clone()])?;
            stream.set_memory_budget(0)?;
        }
        stream.set_memory_budget(usize::MAX)?;
        let batches = std::iter::from_fn(|| stream.next_batch().transpose());
        let lists = batches.map(|batch| Ok(batch?.remove(1))).collect::<Result<Vec<_>>>()?;
        one(engine.concatenate(&lists))
    });
    sums.options.reproducible_sums = true;
    visit("reproducible", &|| {
        stream(&[inputs.strings.clone(), inputs.doubles.clone()], &sums, None)
    });
}

pub fn parquet(engine: &Engine, inputs: &Inputs, visit: &mut Visit) {
    use warpfold::parquet::{Dataset, Selection, WriteOptions, Writer};
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("file.parquet");
    let options = WriteOptions { overwrite: true, ..WriteOptions::default() };
    each_column(inputs, |name, column| {
        let table = std::slice::from_ref(column);
        let fields = Writer::fields_of(&["column"], table).unwrap();
        engine.write_parquet(&path, &fields, table, &options).unwrap();
        let file = Dataset::open(&path).unwrap();
        let request = Selection::default().request(&file).unwrap();
        visit(&format!("reading Parquet of {name}"), &|| {
            Ok(engine.read_parquet(&file, &request)?.columns)
        });
    });
}
