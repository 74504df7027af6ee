//! The operations of the case files that work on whole rows, or on lists.

use warpfold::{Column, DType, Engine, Keep, NullEquality, NullPolicy, Result, SearchSide};

use crate::case_file::{dtype, index, order_by};
use crate::operators::cases::Argument;
use crate::support::Data;

pub const OPERATIONS: [&str; 9] = [
    "repeat",
    "repeat_by",
    "lower_bound",
    "upper_bound",
    "distinct_count",
    "distinct_rows",
    "drop_duplicates",
    "element",
    "combine_chunks",
];

pub fn execute(engine: &Engine, table: &[Column], words: &[String]) -> Result<Vec<Column>> {
    let words: Vec<_> = words.iter().map(String::as_str).collect();
    let ints = |values: Vec<usize>| {
        Data::integers(DType::INT32, values.into_iter().map(|of| of as i128)).upload(engine)
    };
    let indices = |word: &str| word.split(',').map(index).collect::<Vec<_>>();
    let nulls =
        if words.contains(&"nulls_unequal") { NullEquality::Unequal } else { NullEquality::Equal };
    let column = match words[..] {
        ["repeat", count] => return engine.repeat_rows(table, index(count)),
        ["repeat_by", counts] => return engine.repeat_rows_by(table, &table[index(counts)]),
        ["combine_chunks", to] => return engine.combine_int64_sum_chunks(table, dtype(to)),
        ["drop_duplicates", keys, keep, ..] => {
            let keep = match keep {
                "KEEP_LAST" => Keep::Last,
                "KEEP_NONE" => Keep::None,
                _ => Keep::First,
            };
            return engine.drop_duplicates(table, &indices(keys), keep, nulls);
        }
        [name @ ("lower_bound" | "upper_bound"), rows, ref order @ ..] => {
            let part = |start, end| {
                table.iter().map(|of| engine.slice(of, start..end)).collect::<Result<Vec<_>>>()
            };
            let (sorted, values) = (part(0, index(rows))?, part(index(rows), table[0].rows())?);
            let order: Vec<_> = order.iter().map(|word| order_by(word).expect(word)).collect();
            let side = if name == "lower_bound" { SearchSide::Lower } else { SearchSide::Upper };
            engine.search_sorted(&sorted, &values, &order, side)?
        }
        ["distinct_count", at, ref options @ ..] => {
            let nulls = if options.is_empty() { NullPolicy::Include } else { NullPolicy::Exclude };
            ints(vec![engine.distinct_count(&table[index(at)], nulls)?])
        }
        ["distinct_rows", ..] => ints(vec![engine.distinct_row_count(table, nulls)?]),
        ["element", at, offsets, which] => {
            let lists = engine.make_list(&ints(indices(offsets)), &table[index(at)])?;
            engine.extract_list_element(&lists, Argument::new(engine, table, which).operand())?
        }
        _ => panic!("what is {words:?}?"),
    };
    Ok(vec![column])
}
