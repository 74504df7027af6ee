//! Running the files in `tests/queries`.

use warpfold::query::wire::{Item, read_query, write_schema};
use warpfold::query::{Field, NamedTable, Type, Value};
use warpfold::{Column, Engine, Result};

use crate::case_file::{node, number, read_column, read_step, read_type};
use crate::support::{longs, schema};

#[derive(Default)]
struct Case {
    name: String,
    schema: Vec<Field>,
    columns: Vec<Column>,
    zone: Option<Item>,
    steps: Vec<Item>,
}

pub fn run(engine: &Engine, file: &str) {
    let (mut case, mut failures) = (Case::default(), Vec::new());
    let mut lines =
        file.lines().filter(|line| !line.is_empty() && !line.starts_with('#')).peekable();
    while let Some(line) = lines.next() {
        let (first, rest) = line.split_once(' ').unwrap_or((line, ""));
        let words: Vec<_> = rest.split_whitespace().collect();
        match first {
            "case" => case = Case { name: rest.into(), ..Case::default() },
            "column" => {
                let ty = read_type(words[1]);
                case.columns.push(engine.upload(&read_column(&ty, &words[2..])).unwrap());
                case.schema.push(Field { name: words[0].into(), ty });
            }
            "offset" => case.zone = Some(node("zone", [number(rest), Item::Integer(0)])),
            "gives" | "fails" | "refused" => {
                let mut expected = vec![line];
                expected.extend(
                    std::iter::from_fn(|| lines.next_if(|next| next.starts_with("  ")))
                        .map(str::trim),
                );
                let expected = expected.join("\n");
                for (way, outcome) in case.outcomes(engine) {
                    let is_error =
                        first != "gives" && outcome.starts_with(first) && outcome.contains(rest);
                    if !is_error && outcome != expected {
                        failures
                            .push(format!("{}, {way}:\n{outcome}\nand not\n{expected}", case.name));
                        break;
                    }
                }
                case.steps.clear();
            }
            _ => case.steps.push(read_step(line)),
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n\n"));
    assert!(case.steps.is_empty(), "the last steps have no answer");
    drop(case);
    assert_eq!(engine.memory().live_bytes(), 0);
}

impl Case {
    fn plan(&self, source: &str) -> Vec<u8> {
        let Item::List(fields) = write_schema(&self.schema) else { unreachable!() };
        let start = [self.zone.clone().unwrap_or(Item::Null), node(source, fields)];
        let mut bytes = Vec::new();
        node("query", start.into_iter().chain(self.steps.clone())).write(&mut bytes);
        bytes
    }

    fn outcomes(&self, engine: &Engine) -> [(&'static str, String); 3] {
        let outcome = |source, table: &[Column]| {
            let row = |at: usize| table.iter().map(|of| engine.slice(of, at..at + 1)).collect();
            match read_query(&Item::parse(&self.plan(source)).unwrap(), table) {
                Ok(query) => show(engine.collect_from(&query, (0..table[0].rows()).map(row))),
                Err(error) => format!("refused {error}"),
            }
        };
        let encoded: Vec<_> =
            self.columns.iter().map(|of| engine.dictionary_encode(of).unwrap()).collect();
        [
            ("as a table", outcome("table", &self.columns)),
            ("as dictionaries", outcome("table", &encoded)),
            ("a row at a time", outcome("input", &self.columns)),
        ]
    }
}

fn show(result: Result<NamedTable>) -> String {
    let table = match result {
        Ok(table) => table,
        Err(error) => return format!("fails {error}"),
    };
    let types: Vec<_> = table.schema().iter().map(|field| field.ty.to_string()).collect();
    let cell = |value: &Value| match *value {
        // The last bits depend on the order of additions.
        Value::Double(value) => Value::Double(format!("{value:.9}").parse().unwrap()).to_string(),
        _ => value.to_string(),
    };
    let rows = table
        .rows()
        .unwrap()
        .into_iter()
        .map(|row| row.iter().map(cell).collect::<Vec<_>>().join(" | "));
    [format!("gives {}", types.join(" | "))].into_iter().chain(rows).collect::<Vec<_>>().join("\n")
}

/// A changed byte gives an error or another query, and never a panic.
pub fn damaged_plans_are_refused(engine: &Engine) {
    let steps = [
        "filter (in (cast DECIMAL:20:2 a) 1 2.5)",
        "with_column b (over (sum a) (a) ((desc a)) range -1 N)",
        "aggregate ((as k (% a 2))) (quantile b 0.5)",
        "limit 3",
    ];
    let (schema, steps) = (schema(&[("a", Type::LONG)]), steps.map(read_step).into());
    let case = Case { schema, columns: vec![longs(engine, 0..5)], steps, ..Case::default() };
    let read = |bytes: &[u8]| Item::parse(bytes).and_then(|item| read_query(&item, &case.columns));
    let (plan, mut random) = (case.plan("table"), fastrand::Rng::with_seed(1));
    assert_eq!(read(&plan).unwrap().schema().len(), 2);
    for at in 0..plan.len() {
        assert!(read(&plan[..at]).is_err());
        for byte in [0, 1, 0xFF, b'(', b')', b'n', random.u8(..)] {
            let mut damaged = plan.clone();
            damaged[at] = byte;
            assert!(
                read(&damaged).ok().is_none_or(|query| !query
                    .explain()
                    .unwrap()
                    .operators
                    .is_empty())
            );
        }
    }
    assert!(read(&[b'('; 100_000]).unwrap_err().to_string().contains("nests deeper"));
}
