//! Runs the case files as they are written, and again with their rows repeated.

use warpfold::{Column, Engine, Result};

use crate::case_file::{Operation, Outcome, Step, read_cases};
use crate::support::{
    Data, Target, check_error, check_wanted, sized, strategies, succeed, upload_slice,
};
use crate::{sort, streaming, workload};

/// A case's table, as values and on the backend.
#[derive(Default)]
struct Table {
    data: Vec<Data>,
    columns: Vec<Column>,
}

pub fn run(target: &Target, share: usize, shares: usize) {
    let (engine, cases) = (target.engine(), read_cases());
    assert!(cases.len() > share, "only {} cases were found", cases.len());
    for steps in cases.into_iter().skip(share).step_by(shares) {
        let mut table = Table::default();
        for step in steps {
            match step {
                Step::Column(data) => {
                    table.columns.push(data.upload(engine));
                    table.data.push(data);
                }
                Step::Encode(at) => {
                    let encoded = engine.dictionary_encode(&table.columns[at]);
                    table.columns[at] =
                        succeed(encoded, format_args!("encoding {}", table.data[at]));
                }
                Step::Slice(start, end) => {
                    for (data, column) in table.data.iter_mut().zip(&mut table.columns) {
                        *data = data.take(start..end);
                        *column = succeed(engine.slice(column, start..end), "slicing");
                    }
                }
                Step::Run { place, operation, outcome } => {
                    as_written(engine, &table, &operation, &outcome, &place);
                    for &copies in sized(&[33, 257, 20_001][..], &[67]) {
                        repeated(engine, &table, &operation, &outcome, copies, &place);
                    }
                }
            }
        }
    }
}

fn as_written(
    engine: &Engine,
    table: &Table,
    operation: &Operation,
    outcome: &Outcome,
    place: &str,
) {
    let Operation::GroupBy(request) = operation else {
        return compare(engine, execute(engine, &table.columns, operation), outcome, 1, place);
    };
    for strategy in strategies(engine) {
        let what = format!("{place}, strategy {strategy:?}");
        let mut request = request.clone();
        request.options.strategy = strategy;
        let result = execute(engine, &table.columns, &Operation::GroupBy(request));
        compare(engine, result, outcome, 1, &what);
    }
    let streamed = streaming::in_thirds(engine, &table.columns, request);
    let streamed = streamed.map(|columns| workload::with_fields(engine, &columns));
    compare(engine, streamed, outcome, 1, &format!("{place}, in batches"));
}

/// The answers of a group-by or a sort change with repetition, so those come from the reference.
fn repeated(
    engine: &Engine,
    table: &Table,
    operation: &Operation,
    outcome: &Outcome,
    copies: usize,
    place: &str,
) {
    // Repeated rows would no longer be in order.
    if matches!(operation, Operation::Window(_)) {
        return;
    }
    let what = format!("{place}, {copies} copies");
    let rows = table.data[0].rows();
    let keep_order =
        matches!(operation, Operation::GroupBy(request) if request.options.keys_sorted);
    let order = (0..rows * copies).map(|row| if keep_order { row / copies } else { row % rows });
    let data: Vec<_> = table.data.iter().map(|data| data.take(order.clone())).collect();
    let upload =
        |(data, like): (&Data, &Column)| upload_slice(engine, data, 3, like.is_dictionary());
    let columns: Vec<_> = data.iter().zip(&table.columns).map(upload).collect();
    match (operation, outcome) {
        (Operation::GroupBy(request), Outcome::Columns(_)) => {
            workload::check_group_by(engine, &data, &columns, request, &what);
        }
        // These have property tests at the same sizes.
        (Operation::Fold(_) | Operation::Collect(_) | Operation::Table(_), _) => {}
        (Operation::Sort(order), Outcome::Columns(_)) => {
            sort::check_sort(engine, &data, &columns, order, &what);
        }
        _ => compare(engine, execute(engine, &columns, operation), outcome, copies, &what),
    }
}

fn execute(engine: &Engine, table: &[Column], operation: &Operation) -> Result<Vec<Column>> {
    Ok(match *operation {
        Operation::GroupBy(ref request) => workload::with_fields(
            engine,
            &workload::group_by_fields(engine, table, request)?.columns,
        ),
        Operation::Round(at, places, mode, on_overflow) => {
            vec![engine.round(&table[at], places, mode, on_overflow)?]
        }
        Operation::Collect(ref words) => crate::collecting::cases::execute(engine, table, words)?,
        Operation::CountBits(at, count) => vec![engine.count_bits(&table[at], count)?],
        Operation::Fold(ref words) => crate::folds::cases::execute(engine, table, words)?,
        Operation::Cast(at, to, on_overflow) => {
            vec![engine.cast_with(&table[at], to, on_overflow)?]
        }
        Operation::Operator(ref words) => {
            vec![crate::operators::cases::execute(engine, table, words)?]
        }
        Operation::Table(ref words) => crate::tables::cases::execute(engine, table, words)?,
        Operation::Window(ref request) => engine.windows(table, request)?,
        Operation::Sort(ref order) => engine.order_by(table, order)?,
    })
}

fn compare(
    engine: &Engine,
    result: Result<Vec<Column>>,
    outcome: &Outcome,
    copies: usize,
    what: &str,
) {
    let wanted = match outcome {
        Outcome::Error { class, text } => return check_error(result, class, text, what),
        Outcome::Columns(wanted) => wanted,
    };
    let columns = succeed(result, what);
    assert_eq!(columns.len(), wanted.len(), "{what}: the number of columns");
    for (at, (column, (dtype, values))) in columns.iter().zip(wanted).enumerate() {
        let what = format!("{what}, result column {at}");
        let values: Vec<_> = values.iter().cycle().take(values.len() * copies).cloned().collect();
        check_wanted(&Data::download(engine, column, &what), *dtype, &values, &what, |_| {
            String::new()
        });
    }
}
