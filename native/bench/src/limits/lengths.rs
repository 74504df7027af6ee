//! Time follows the bytes, however they are spread over the rows.

use std::collections::{HashMap, HashSet};
use std::iter::repeat_n;

use anyhow::{Context, Result, ensure};
use warpfold::parquet::{Dataset, Request, WriteOptions};
use warpfold::query::{Field, Type};
use warpfold::{
    Aggregation, Column, DType, GroupBy, HostColumn, NullEquality, NullPolicy, OrderBy,
};

use super::trial::Trial;
use crate::measure::{Measurement, download, measure};
use crate::operation::Answer;

const ALLOWED: f64 = 5.0;
/// The bytes of a list's element, and of the shortest string.
const WORD: usize = 4;
const EVEN_BYTES: usize = 100;
/// Ends each period of the bytes, and occurs nowhere else.
const MARK: u8 = b'!';

#[derive(Clone, Copy, Debug)]
enum Form {
    Strings,
    Lists,
}

/// The rows of one column, on the host and in the backend.
struct Rows<'a> {
    values: Vec<&'a [u8]>,
    column: Column,
}

type Operation = fn(&Trial, &Rows) -> Result<Measurement>;

/// The first four take lists too.
const OPERATIONS: [(&str, Operation); 6] = [
    ("group-by", group_by),
    ("join", join),
    ("sort", sort),
    ("gather", gather),
    ("LIKE", like),
    ("Parquet", read_parquet),
];

pub fn long_values(trial: &mut Trial) -> Result<()> {
    for (form, percent, operations) in
        [(Form::Strings, 100, &OPERATIONS[..]), (Form::Lists, 20, &OPERATIONS[..4])]
    {
        let total = trial.percent_of_rows(percent).next_multiple_of(2 * EVEN_BYTES);
        let shorts = || repeat_n(WORD, total.min(8000) / (8 * WORD));
        let among_short = shorts().chain([total - 2 * shorts().sum::<usize>()]).chain(shorts());
        let equal = |period: usize| (period, vec![period; total / period]);
        for (shape, (period, lengths)) in [
            ("one long value among short ones", (total, among_short.collect())),
            ("two equal halves", equal(total / 2)),
            ("equal values of 50 KB", equal(total.min(50_000))),
        ] {
            let bytes = periodic_bytes(period, lengths.iter().sum());
            let long = Rows::cut(trial, form, &bytes, &lengths)?;
            let even = Rows::cut(trial, form, &bytes, &vec![EVEN_BYTES; bytes.len() / EVEN_BYTES])?;
            for (name, operation) in operations {
                let what = format!("{name} of {form:?}, {shape}");
                let [long, even] = [&long, &even].map(|rows| operation(trial, rows));
                let (long, even) = (long.context(what.clone())?, even.context(what.clone())?);
                trial.compare(&what, &long, &even, ALLOWED);
            }
        }
    }
    Ok(())
}

pub fn small_slices(trial: &mut Trial) -> Result<()> {
    let engine = trial.engine;
    let total = trial.percent_of_rows(20).next_multiple_of(EVEN_BYTES);
    let (bytes, count) = (periodic_bytes(total, total), total / EVEN_BYTES);
    for form in [Form::Strings, Form::Lists] {
        let rows = Rows::cut(trial, form, &bytes, &vec![EVEN_BYTES; count])?;
        let [many, few] = [10, count.div_ceil(2)].map(|length| {
            let slice = |start| engine.slice(&rows.column, start..count.min(start + length));
            let slices = (0..count).step_by(length).map(slice).collect::<Result<Vec<_>, _>>()?;
            timed(trial, || engine.concatenate(&slices), |all| holds(all, &rows.values))
        });
        let what = format!("concatenate of {form:?}, {} slices against 2", count.div_ceil(10));
        trial.compare(&what, &many?, &few?, ALLOWED);
    }
    Ok(())
}

/// Printable words that all differ within a period.
fn periodic_bytes(period: usize, total: usize) -> Vec<u8> {
    let digits = |word: usize| [18, 12, 6, 0].map(|shift| b'0' + (word >> shift) as u8 % 64);
    let words = (0..period / WORD).flat_map(|word| digits(word.wrapping_mul(0x9E_3779)));
    let mut once: Vec<u8> = words.collect();
    once[period - 1] = MARK;
    once.repeat(total / period)
}

impl<'a> Rows<'a> {
    /// A list's elements are big-endian, so that lists order as their bytes do.
    fn cut(trial: &Trial, form: Form, bytes: &'a [u8], lengths: &[usize]) -> Result<Self> {
        let mut rest = bytes;
        let values: Vec<_> = lengths.iter().filter_map(|&end| rest.split_off(..end)).collect();
        let host = match form {
            Form::Strings => HostColumn::from_strings(&values),
            Form::Lists => {
                let words = bytes.as_chunks().0.iter().map(|&word| u32::from_be_bytes(word));
                let mut offsets = vec![0];
                for length in lengths {
                    offsets.push(offsets[offsets.len() - 1] + (length / WORD) as i32);
                }
                let elements = HostColumn::from_values(DType::UINT32, &words.collect::<Vec<_>>());
                HostColumn::from_lists(&offsets, elements)
            }
        };
        Ok(Self { values, column: trial.engine.upload(&host)? })
    }

    fn table(&self) -> &[Column] {
        std::slice::from_ref(&self.column)
    }
}

/// The reverse of [`Rows::cut`].
fn values_of(column: &HostColumn) -> Vec<Vec<u8>> {
    let rows = 0..column.rows();
    let Some(elements) = column.children().first() else {
        return rows.filter_map(|row| column.bytes(row)).map(<[u8]>::to_vec).collect();
    };
    let words = elements.values::<u32>();
    let lists = rows.filter_map(|row| column.element_rows(row));
    lists.map(|list| words[list].iter().flat_map(|word| word.to_be_bytes()).collect()).collect()
}

fn holds(column: &HostColumn, values: &[&[u8]]) -> bool {
    values_of(column) == values
}

fn timed(
    trial: &Trial,
    call: impl Fn() -> warpfold::Result<Column>,
    is_right: impl FnOnce(&HostColumn) -> bool,
) -> Result<Measurement> {
    let answer = || call().map(|column| Answer { columns: vec![column], strategy: "" });
    measure(trial.engine, trial.clock, answer, |found| {
        ensure!(is_right(&trial.engine.download(&found[0])?), "it differs from the host's");
        Ok(())
    })
}

fn group_by(trial: &Trial, rows: &Rows) -> Result<Measurement> {
    let aggregations = vec![(0, Aggregation::count(NullPolicy::Include))];
    let request = GroupBy { keys: vec![0], aggregations, ..GroupBy::default() };
    let mut counts = HashMap::<&[u8], i32>::new();
    rows.values.iter().for_each(|value| *counts.entry(value).or_default() += 1);
    let call = || trial.engine.group_by(rows.table(), &request).map(Answer::from);
    measure(trial.engine, trial.clock, call, |found| {
        let found = download(trial.engine, found)?;
        let keys = values_of(&found[0]);
        let groups: HashMap<_, _> = keys.iter().map(Vec::as_slice).zip(found[1].values()).collect();
        ensure!(keys.len() == counts.len() && groups == counts, "the groups differ");
        Ok(())
    })
}

/// All the rows probe those from the middle on.
fn join(trial: &Trial, rows: &Rows) -> Result<Measurement> {
    let count = rows.values.len();
    let right = [trial.engine.slice(&rows.column, count / 2..count)?];
    let known: HashSet<_> = rows.values[count / 2..].iter().collect();
    let matched = (0..count as i32).filter(|&row| known.contains(&rows.values[row as usize]));
    let call = || trial.engine.semi_join_map(rows.table(), &right, NullEquality::Equal);
    timed(trial, call, |found| found.values::<i32>().into_iter().eq(matched))
}

fn sort(trial: &Trial, rows: &Rows) -> Result<Measurement> {
    let mut order: Vec<_> = (0..rows.values.len() as i32).collect();
    order.sort_by_key(|&row| rows.values[row as usize]);
    let call = || trial.engine.sort_order(rows.table(), &[OrderBy::asc(0)]);
    timed(trial, call, |found| found.values::<i32>() == order)
}

fn gather(trial: &Trial, rows: &Rows) -> Result<Measurement> {
    let backwards: Vec<_> = (0..rows.values.len() as i32).rev().collect();
    let indices = trial.engine.upload(&HostColumn::from_values(DType::INT32, &backwards))?;
    let expected: Vec<_> = rows.values.iter().rev().copied().collect();
    let call = || Ok(trial.engine.gather(rows.table(), &indices)?.remove(0));
    timed(trial, call, |found| holds(found, &expected))
}

fn like(trial: &Trial, rows: &Rows) -> Result<Measurement> {
    let pattern = format!("%_{}%", MARK as char);
    let expected = rows.values.iter().map(|value| u8::from(value[1..].contains(&MARK)));
    let call = || trial.engine.like(&rows.column, &pattern, None);
    timed(trial, call, |found| found.values::<u8>().into_iter().eq(expected))
}

fn read_parquet(trial: &Trial, rows: &Rows) -> Result<Measurement> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("values.parquet");
    let fields = vec![Field { name: "value".into(), ty: Type::STRING }];
    trial.engine.write_parquet(&path, &fields, rows.table(), &WriteOptions::default())?;
    let dataset = Dataset::open(&path)?;
    let request = Request { dictionaries: false, ..Request::new(fields) };
    let call = || Ok(trial.engine.read_parquet(&dataset, &request)?.columns.remove(0));
    timed(trial, call, |found| holds(found, &rows.values))
}
