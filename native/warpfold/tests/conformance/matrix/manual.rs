//! Generates the manual's support matrix, by asking the library what it accepts.

use warpfold::{
    Aggregation, Context, DType, Element, Engine, Error, Family, Kind, RunReduction, RunsRequest,
};

use super::calls::{CONTEXTS, name_of, run};
use super::inputs::Input;
use super::rules::{
    aggregations, digest, dtype_of, has_list, histogram_entry, moments, pair, two_fields,
};
use crate::nested::tree::Type;
use crate::support::CPU;

const REGENERATE: &str = "WARPFOLD_TEST_UPDATE=1 cargo test -p warpfold --test conformance manual";
const TABLE_START: &str = "| ID |";

type Class = (&'static str, fn(&Type) -> bool);

fn is(ty: &Type, families: &[Family]) -> bool {
    families.contains(&dtype_of(ty).family())
}

/// Names for sets of types, each before those that it contains.
const CLASSES: [Class; 24] = {
    use Family::*;
    [
        ("any", |_| true),
        ("any but LIST", |ty| dtype_of(ty) != DType::LIST),
        ("any without a LIST", |ty| !has_list(ty)),
        ("any but nested", |ty| !is(ty, &[Nested])),
        ("any of fixed width", |ty| !is(ty, &[Nested, String])),
        ("numeric", |ty| is(ty, &[Integer, Bool, Float, Decimal])),
        ("integer", |ty| is(ty, &[Integer])),
        ("signed integer", |ty| {
            is(ty, &[Integer]) && !dtype_of(ty).element().is_some_and(Element::is_unsigned)
        }),
        ("BOOL8", |ty| is(ty, &[Bool])),
        ("float", |ty| is(ty, &[Float])),
        ("decimal", |ty| is(ty, &[Decimal])),
        ("DECIMAL32, DECIMAL64", |ty| {
            is(ty, &[Decimal]) && dtype_of(ty).element() != Some(Element::I128)
        }),
        ("timestamp", |ty| is(ty, &[Timestamp])),
        ("duration", |ty| is(ty, &[Duration])),
        ("STRING", |ty| is(ty, &[String])),
        ("LIST", |ty| dtype_of(ty) == DType::LIST),
        ("STRUCT", |ty| dtype_of(ty) == DType::STRUCT),
        ("STRUCT of two fields", |ty| two_fields(ty).is_some()),
        ("STRUCT(INT64, FLOAT64, FLOAT64)", |ty| *ty == moments()),
        ("FLOAT64", |ty| *ty == Type::Flat(DType::FLOAT64)),
        ("STRUCT of two numeric", |ty| *ty == pair()),
        ("t-digest", |ty| *ty == digest()),
        ("STRUCT(value, INT64)", |ty| *ty == histogram_entry(Type::Flat(DType::STRING))),
        ("LIST of STRUCT(value, INT64)", |ty| {
            *ty == histogram_entry(Type::Flat(DType::STRING)).list()
        }),
    ]
};

/// The types that a kind takes, in words; empty if it takes none. No context means runs.
fn accepted(engine: &Engine, aggregation: &Aggregation, context: Option<Context>) -> String {
    let accepts = |input: &Input| {
        let sample = input.no_rows(engine);
        let [keys, values] = &sample.table;
        let outcome = match context {
            Some(context) => run(engine, &sample, context, std::slice::from_ref(aggregation)).err(),
            None => {
                let request = RunsRequest::new(RunReduction::Of(aggregation.clone()));
                engine.reduce_by_key(keys, values, &request).err()
            }
        };
        assert!(matches!(outcome, None | Some(Error::Unsupported(_))), "{input}: {outcome:?}");
        outcome.is_none()
    };
    let (mut unnamed, refused): (Vec<_>, Vec<_>) = Input::all().into_iter().partition(accepts);
    let mut names = Vec::new();
    for (name, has) in CLASSES {
        let has = |input: &Input| has(&input.ty);
        if unnamed.iter().any(has) && !refused.iter().any(has) {
            unnamed.retain(|input| !has(input));
            names.push(name);
        }
    }
    assert!(unnamed.is_empty(), "no class has {} for {aggregation:?}", unnamed[0]);
    names.join(", ")
}

/// A kind has a row for each set of types that some context takes.
fn table(engine: &Engine) -> Vec<String> {
    let contexts = CONTEXTS.map(name_of).join(" | ");
    let mut lines = vec![format!("{TABLE_START} kind | input | {contexts} | runs |")];
    lines.push("|---".repeat(10) + "|");
    let aggregations = aggregations();
    for &kind in Kind::ALL {
        let aggregation = aggregations.iter().find(|of| of.kind() == kind).unwrap();
        let places = CONTEXTS.map(Some).into_iter().chain([None]);
        let cells: Vec<_> = places.map(|context| accepted(engine, aggregation, context)).collect();
        for (at, types) in cells.iter().enumerate() {
            if !types.is_empty() && !cells[..at].contains(types) {
                let marks = cells.iter().map(|cell| if cell == types { " yes |" } else { " |" });
                let marks: String = marks.collect();
                lines.push(format!("| {} | {} | {types} |{marks}", kind.id(), kind.name()));
            }
        }
    }
    lines
}

/// The table ends the page. Validation is the same for every backend.
#[test]
fn the_support_matrix_is_current() {
    let page: Vec<_> = include_str!("../../../../../docs/support.md").lines().collect();
    let start = page.iter().position(|line| line.starts_with(TABLE_START)).unwrap_or(page.len());
    let table = table(CPU.engine());
    if std::env::var("WARPFOLD_TEST_UPDATE").is_ok_and(|value| value == "1") {
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/support.md");
        let text = format!("{}\n{}\n", page[..start].join("\n"), table.join("\n"));
        return std::fs::write(path, text).unwrap();
    }
    let new: Vec<_> = table.iter().filter(|line| !page.contains(&line.as_str())).collect();
    assert!(page[start..] == table, "docs/support.md is stale; run `{REGENERATE}`. New: {new:#?}");
}
