//! Runs the files in `tests/expressions`, whose answers are Spark's.

use warpfold::DType;
use warpfold::expr::{Expr, Mode, Rules, Type, Zone};

use super::sql;
use super::verify::{Answer, BATCH, Check, Rows, fault_of_each_row, report};
use super::words::{parse_column, parse_type, parse_value};
use crate::case_file::statements;
use crate::support::{Data, Target, Wanted, data_path, sized};

/// How far the result of a transcendental function may be from Spark's, as a share of that.
const TOLERANCE: f64 = 1e-14;

#[derive(Default)]
struct Case {
    table: Vec<Data>,
    columns: Vec<(String, Expr)>,
    rules: Rules,
    checks: Vec<Check>,
    /// The legacy mode of those whose answers are the same in both. Only the CPU runs these.
    repeats: Vec<Check>,
}

/// The cases of a file, and the faults in their types and refusals.
fn read(name: &str) -> (Vec<Case>, Vec<String>) {
    let text = std::fs::read_to_string(data_path(&format!("expressions/{name}.test"))).expect(name);
    let (mut cases, mut faults, mut selected) = (Vec::new(), Vec::new(), String::new());
    for (line, words) in statements(&text) {
        if words[0] == "case" {
            cases.push(Case::default());
            continue;
        }
        let case = cases.last_mut().expect("a case has started");
        match words[..] {
            ["column", name, ty, ref values @ ..] => {
                let ty = parse_type(ty).expect(ty);
                case.columns.push((name.into(), Expr::column(case.table.len(), name, &ty)));
                case.table.push(parse_column(&ty, values));
            }
            ["zone", name] => case.rules.zone = zone(name),
            ["keep_scale"] => case.rules.keeps_scale = true,
            ["select", ref sql @ ..] => selected = sql.join(" "),
            [modes @ ("expect" | "ansi" | "legacy"), ref outcome @ ..] => {
                for (mode, other) in [(Mode::Ansi, "legacy"), (Mode::Legacy, "ansi")] {
                    let what = format!("{name}.test:{line}: {selected} in {mode:?} mode");
                    let is_repeat = (mode, modes) == (Mode::Legacy, "expect");
                    match (modes != other).then(|| case.check(&selected, mode, outcome, &what)) {
                        Some(Ok(check)) if is_repeat => case.repeats.extend(check),
                        Some(Ok(check)) => case.checks.extend(check),
                        Some(Err(fault)) => faults.push(format!("{what}: {fault}")),
                        None => {}
                    }
                }
            }
            _ => panic!("{name}.test:{line}: what is {words:?}?"),
        }
    }
    assert!(cases.iter().any(|case| !case.checks.is_empty()), "{name}.test checks nothing");
    (cases, faults)
}

impl Case {
    /// `None` for an expression that is rightly refused.
    fn check(
        &self,
        sql: &str,
        mode: Mode,
        outcome: &[&str],
        what: &str,
    ) -> Result<Option<Check>, String> {
        let built = sql::parse(sql, &self.columns, &Rules { mode, ..self.rules.clone() });
        let (expr, word, values) = match (built, outcome) {
            (Err(error), ["refused", text @ ..]) if error.to_string().contains(&text.join(" ")) => {
                return Ok(None);
            }
            (Err(error), _) => return Err(format!("refused with {error}")),
            (Ok(expr), _) => (expr, outcome[0], &outcome[1..]),
        };
        let ty = expr.ty();
        if parse_type(word.trim_end_matches('~')).as_ref() != Some(ty) {
            return Err(format!("got {ty}, wanted {word}"));
        }
        assert_eq!(values.len(), self.table[0].rows(), "{what}");
        let answers = values.iter().map(|value| answer(ty, value, word.ends_with('~'))).collect();
        Ok(Some(Check { what: what.into(), expr, answers }))
    }
}

fn answer(ty: &Type, word: &str, is_near: bool) -> Answer {
    if let Some(class) = word.strip_prefix('!') {
        return Answer::Error(class.into());
    }
    Answer::Value(match word {
        "N" => Wanted::Null,
        "NaN" => Wanted::AnyNan,
        _ if is_near => near(word.parse().expect(word)),
        _ => Wanted::Exactly(parse_value(ty, word).expect(word)),
    })
}

pub fn near(value: f64) -> Wanted {
    let error = if value.is_finite() { (value.abs() * TOLERANCE).max(2e-323) } else { 0.0 };
    if value.is_nan() { Wanted::AnyNan } else { Wanted::Between(value - error, value + error) }
}

fn zone(name: &str) -> Zone {
    let text = std::fs::read_to_string(data_path("expressions/zones.txt")).unwrap();
    let (_, words) = statements(&text).into_iter().find(|(_, words)| words[0] == name).expect(name);
    let transition = |word: &&str| {
        let (second, offset) = word.split_once(':').expect(word);
        (second.parse().expect(word), offset.parse().expect(word))
    };
    let transitions: Vec<_> = words[3..].iter().map(transition).collect();
    Zone::new(words[2].parse().expect(name), &transitions, words[1] == "repeats").expect(name)
}

/// In few programs: as written, with no rows, and as a slice of many copies of the rows.
pub fn together(target: &Target, name: &str) {
    let (cases, mut faults) = read(name);
    for Case { table, checks, .. } in &cases {
        let rows = table[0].rows();
        let many = sized(20_011, 300);
        for (count, offset, most_errors) in [(rows, 0, rows), (0, 0, 1), (many, 3, 1)] {
            let picked = (0..count).map(|at| at % rows);
            let rows = Rows::new(target.engine(), table, picked, offset, |_| false);
            for batch in checks.chunks(BATCH) {
                faults.extend(rows.faults_together(batch, most_errors));
            }
        }
    }
    report(&faults);
}

/// In a program for each expression, which is too many for a GPU: on plain columns, and on
/// dictionaries.
pub fn alone(target: &Target, name: &str) {
    let (engine, (cases, mut faults)) = (target.engine(), read(name));
    for Case { table, checks, repeats, .. } in &cases {
        let encodings: [fn(DType) -> bool; 2] = [|_| false, |_| true];
        let rows = table[0].rows();
        let layouts = encodings
            .map(|encodes| Rows::new(engine, table, (0..3 * rows).map(|at| at % rows), 1, encodes));
        for check in checks.iter().chain(repeats) {
            let fault = fault_of_each_row(engine, table, check);
            faults
                .extend(fault.or_else(|| layouts.iter().find_map(|rows| rows.fault_alone(check))));
            if *check.expr.ty() == Type::BOOLEAN {
                faults.extend(layouts.iter().find_map(|rows| rows.fault_as_filter(check)));
            }
        }
    }
    report(&faults);
}
