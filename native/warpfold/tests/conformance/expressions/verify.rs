//! Compares expressions with what each row should give, be that a value or an error.

use warpfold::expr::{Expr, Type};
use warpfold::{Column, DType, Engine, Error, Result};

use crate::support::{Data, Value, Wanted, succeed, upload_slice};

/// So many expressions share a program, and so a kernel.
pub const BATCH: usize = 24;

#[derive(Clone, Debug)]
pub enum Answer {
    Value(Wanted),
    /// Spark's class for it, which may be empty.
    Error(String),
}

pub struct Check {
    pub what: String,
    pub expr: Expr,
    /// For each row of the table.
    pub answers: Vec<Answer>,
}

impl Check {
    fn fails(&self, row: usize) -> bool {
        matches!(self.answers[row], Answer::Error(_))
    }
}

/// Some rows of a table, on the backend. Any row may be there many times.
pub struct Rows<'a> {
    engine: &'a Engine,
    table: &'a [Data],
    picked: Vec<usize>,
    columns: Vec<Column>,
}

impl<'a> Rows<'a> {
    /// The columns are slices that start at `offset`; those that `encodes` picks are dictionaries.
    pub fn new(
        engine: &'a Engine,
        table: &'a [Data],
        picked: impl IntoIterator<Item = usize>,
        offset: usize,
        encodes: fn(DType) -> bool,
    ) -> Self {
        let picked: Vec<_> = picked.into_iter().collect();
        let upload = |data: &Data| {
            upload_slice(engine, &data.take(picked.iter().copied()), offset, encodes(data.dtype))
        };
        Self { engine, table, columns: table.iter().map(upload).collect(), picked }
    }

    /// What is wrong with expressions as they stand: their values, or else their first error.
    pub fn fault(&self, checks: &[Check]) -> Option<String> {
        let exprs: Vec<_> = checks.iter().map(|check| check.expr.clone()).collect();
        let failure = |(at, &row)| Some((at, checks.iter().find(|check| check.fails(row))?));
        let first = self.picked.iter().enumerate().find_map(failure);
        match (first, self.engine.evaluate(&self.columns, &exprs)) {
            (Some((at, check)), got) => self.fault_of_error(check, at, got),
            (None, Ok(columns)) => {
                assert_eq!(columns.len(), checks.len());
                checks
                    .iter()
                    .zip(&columns)
                    .find_map(|(check, got)| self.fault_of_values(check, got))
            }
            (None, Err(error)) => Some(self.unexpected(&checks[0].what, &error)),
        }
    }

    pub fn fault_alone(&self, check: &Check) -> Option<String> {
        self.fault(std::slice::from_ref(check))
    }

    /// The same for the rows that a boolean keeps.
    pub fn fault_as_filter(&self, check: &Check) -> Option<String> {
        let places = Data::integers(DType::INT32, 0..self.picked.len() as i128);
        let table = [&self.columns[..], &[places.upload(self.engine)]].concat();
        let got = self.engine.filter_by(&table, &check.expr);
        if let Some(first) = self.picked.iter().position(|&row| check.fails(row)) {
            return self.fault_of_error(check, first, got);
        }
        let got =
            Data::download(self.engine, succeed(got, &check.what).last()?, &check.what).values;
        let holds = |place: &&Value| {
            let answer = &check.answers[self.picked[place.bits() as usize]];
            matches!(answer, Answer::Value(Wanted::Exactly(Value::Int(1))))
        };
        let is_right = places.values.iter().filter(holds).eq(&got);
        (!is_right).then(|| format!("{}: as a filter, it keeps {got:?}", check.what))
    }

    /// The same for up to 64 expressions, in one program. Each that can fail is in a branch that a
    /// bit of one more column chooses. First no row takes a branch that would fail. Then one expression's rows do,
    /// from each of up to `most_errors` rows on.
    pub fn faults_together(&self, checks: &[Check], most_errors: usize) -> Vec<String> {
        let bits = Expr::column(self.columns.len(), "taken", &Type::LONG);
        let branch = |(bit, check): (usize, &Check)| {
            if !(0..check.answers.len()).any(|row| check.fails(row)) {
                return Ok(check.expr.clone());
            }
            let is_taken = !(bits.term() & bits.term().like(1 << bit)).is_zero();
            Expr::choose(&is_taken, &check.expr, &Expr::null(check.expr.ty())?)
        };
        let exprs: Vec<_> = succeed(checks.iter().enumerate().map(branch).collect(), "branching");
        let evaluate = |bits: &[i64]| {
            let bits = Data::integers(DType::INT64, bits.iter().map(|&of| of.into()));
            self.engine.evaluate(&[&self.columns[..], &[bits.upload(self.engine)]].concat(), &exprs)
        };
        let succeeding =
            |&row: &usize| checks.iter().rfold(0, |bits, of| bits << 1 | i64::from(!of.fails(row)));
        let safe: Vec<_> = self.picked.iter().map(succeeding).collect();
        let columns = match evaluate(&safe) {
            Ok(columns) => columns,
            Err(error) => {
                return vec![self.unexpected(&format!("from {}", checks[0].what), &error)];
            }
        };
        let mut faults = Vec::new();
        for (bit, (check, column)) in checks.iter().zip(&columns).enumerate() {
            faults.extend(self.fault_of_values(check, column));
            let failing: Vec<_> =
                (0..safe.len()).filter(|&at| check.fails(self.picked[at])).collect();
            let mut firsts =
                failing.iter().rev().step_by(failing.len().div_ceil(most_errors).max(1));
            faults.extend(firsts.find_map(|&first| {
                let mut bits = safe.clone();
                bits[first..].iter_mut().for_each(|bits| *bits |= 1 << bit);
                self.fault_of_error(check, first, evaluate(&bits))
            }));
        }
        faults
    }

    /// A row that would fail is null.
    fn fault_of_values(&self, check: &Check, column: &Column) -> Option<String> {
        let got = Data::download(self.engine, column, &check.what);
        if (got.dtype, got.rows()) != (check.expr.ty().dtype(), self.picked.len()) {
            return Some(format!("{}: got {got} of {} rows", check.what, self.picked.len()));
        }
        let wanted = |at: usize| match &check.answers[self.picked[at]] {
            Answer::Value(wanted) => wanted,
            Answer::Error(_) => &Wanted::Null,
        };
        let wrong: Vec<_> =
            (0..got.rows()).filter(|&at| !wanted(at).accepts(got.get(at))).collect();
        let describe = |&at: &usize| {
            format!("\n  {}: got {:?}, wanted {:?}", self.describe(at), got.get(at), wanted(at))
        };
        let examples: String = wrong.iter().take(2).map(describe).collect();
        wrong.first().map(|_| format!("{}: {} rows are wrong{examples}", check.what, wrong.len()))
    }

    fn fault_of_error(&self, check: &Check, at: usize, got: Result<Vec<Column>>) -> Option<String> {
        let Answer::Error(class) = &check.answers[self.picked[at]] else { unreachable!() };
        let got = match got {
            Err(error) if class_and_row(&error) == Some((class, at)) => return None,
            Err(error) => self.unexpected("got", &error),
            Ok(_) => "succeeded".into(),
        };
        Some(format!("{}: wanted [{class}]\n  for {}; {got}", check.what, self.describe(at)))
    }

    fn unexpected(&self, what: &str, error: &Error) -> String {
        let row = class_and_row(error).filter(|&(_, at)| at < self.picked.len());
        format!("{what}: {error}\n  {}", row.map_or(String::new(), |(_, at)| self.describe(at)))
    }

    fn describe(&self, at: usize) -> String {
        let show = |value: Option<&Value>| value.map_or("N".into(), |value| format!("{value:?}"));
        let values: Vec<_> =
            self.table.iter().map(|data| show(data.get(self.picked[at]))).collect();
        format!("row {at} of {} ({})", self.picked.len(), values.join(", "))
    }
}

/// Of an error that a row raised.
pub fn class_and_row(error: &Error) -> Option<(&str, usize)> {
    let Error::Arithmetic(message) = error else { return None };
    let class = message.strip_prefix('[').and_then(|rest| rest.split_once("] "));
    let row = message.rsplit_once(" for row ")?.1.split(' ').next()?.parse().ok()?;
    Some((class.map_or("", |(class, _)| class), row))
}

/// Each failing row by itself, and all the others together.
pub fn fault_of_each_row(engine: &Engine, table: &[Data], check: &Check) -> Option<String> {
    let (failing, others): (Vec<_>, _) =
        (0..check.answers.len()).partition(|&row| check.fails(row));
    let mut tables = [others].into_iter().chain(failing.into_iter().map(|row| vec![row]));
    tables.find_map(|picked| Rows::new(engine, table, picked, 0, |_| false).fault_alone(check))
}

#[track_caller]
pub fn report(faults: &[String]) {
    assert!(faults.is_empty(), "{} faults:\n{}", faults.len(), faults.join("\n"));
}
