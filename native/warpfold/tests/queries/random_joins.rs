//! Seeded random joins against nested loops.

use std::collections::HashMap;

use fastrand::Rng;
use warpfold::query::{
    Expr, Join, Literal, NamedTable, Next, Query, Report, RunOptions, Side, Type, Value, col, lit,
    when,
};
use warpfold::{Column, DType, Engine, HostColumn};

use crate::support::sized;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    Inner,
    Left,
    Right,
    Full,
    Semi,
    Anti,
    NotIn,
    Exists,
}

const KINDS: [Kind; 8] = [
    Kind::Inner,
    Kind::Left,
    Kind::Right,
    Kind::Full,
    Kind::Semi,
    Kind::Anti,
    Kind::NotIn,
    Kind::Exists,
];

/// How a key's number is stored.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Spelling {
    Dense,
    Spread,
    Sparse,
    Float,
    Text,
    Dictionary,
    Pair,
    /// No key at all.
    Cross,
}

const SPELLINGS: [Spelling; 7] = {
    use Spelling::*;
    [Dense, Spread, Sparse, Float, Text, Dictionary, Pair]
};

/// The numbers of a side's keys. A row's other columns follow from its place.
type Keys = Vec<Option<i64>>;

/// A row of each side, and for an existence join whether the left has a match.
type Joined = (Option<i64>, Option<i64>, Option<bool>);

#[derive(Clone, Copy, Debug)]
struct Case {
    kind: Kind,
    spelling: Spelling,
    built: Side,
    has_condition: bool,
    nulls_equal: bool,
}

fn text_of(id: i64) -> String {
    format!("row {}", id % 1000)
}

impl Case {
    fn random(rng: &mut Rng, kind: Kind, spelling: Spelling) -> Self {
        let built = if rng.bool() { Side::Left } else { Side::Right };
        let case = Self {
            kind,
            spelling,
            built,
            has_condition: rng.bool(),
            nulls_equal: rng.u8(..3) == 0,
        };
        let has_one_key = !matches!(spelling, Spelling::Pair | Spelling::Cross);
        let spelling = if has_one_key { spelling } else { Spelling::Dense };
        match kind {
            Kind::NotIn => Self {
                kind,
                spelling,
                built: Side::Right,
                has_condition: false,
                nulls_equal: false,
            },
            _ => case,
        }
    }

    /// The key, an id and a text, for the rows from `first` on.
    fn columns(self, engine: &Engine, keys: &[Option<i64>], first: usize) -> Vec<Column> {
        let numbers = || keys.iter().map(|key| key.unwrap_or(1));
        let longs = |values: Vec<i64>| HostColumn::from_values(DType::INT64, &values);
        let key = match self.spelling {
            Spelling::Spread => longs(numbers().map(|key| key * 9001 - 77).collect()),
            Spelling::Sparse => {
                longs(numbers().map(|key| key.wrapping_mul(0x5851_F42D_4C95_7F2D)).collect())
            }
            Spelling::Float => {
                let float = |(key, row): (i64, usize)| match key {
                    0 => [0.0, -0.0][row % 2],
                    1 => [f64::NAN, -f64::NAN, f64::from_bits(0x7FF0_0000_0000_0001)][row % 3],
                    _ => key as f64 / 4.0,
                };
                HostColumn::from_values(
                    DType::FLOAT64,
                    &numbers().zip(first..).map(float).collect::<Vec<_>>(),
                )
            }
            Spelling::Text | Spelling::Dictionary => {
                HostColumn::from_strings(numbers().map(|key| format!("key {key}")))
            }
            _ => longs(numbers().collect()),
        };
        let key =
            if keys.contains(&None) { key.with_validity(|row| keys[row].is_some()) } else { key };
        let ids = first as i64..(first + keys.len()) as i64;
        let columns =
            [key, longs(ids.clone().collect()), HostColumn::from_strings(ids.map(text_of))];
        let upload = |host: &HostColumn| match engine.upload(host).unwrap() {
            text if self.spelling == Spelling::Dictionary && text.dtype() == DType::STRING => {
                engine.dictionary_encode(&text).unwrap()
            }
            column => column,
        };
        columns.iter().map(upload).collect()
    }

    fn query(self, engine: &Engine) -> Query {
        let side = |names: [&str; 3]| {
            let columns = names.into_iter().zip(self.columns(engine, &[], 0));
            Query::input(engine.named_table(columns).unwrap().schema()).unwrap()
        };
        // Where a side is absent, what it computes must be null too.
        let known = |id: &str| when(col(id).is_null(), -1_i64, col(id));
        let left = side(["a", "l", "left_text"]).with_column("left", known("l")).unwrap();
        let right = side(["b", "r", "right_text"]).with_column("right", known("r")).unwrap();
        let mut join = match self.kind {
            Kind::Inner => Join::inner(),
            Kind::Left => Join::left(),
            Kind::Right => Join::right(),
            Kind::Full => Join::full(),
            Kind::Semi => Join::semi(),
            Kind::Anti => Join::anti(),
            Kind::NotIn => Join::null_aware_anti(),
            Kind::Exists => Join::exists("flag"),
        };
        let (a, b) = (col("a"), col("b"));
        join = match self.spelling {
            Spelling::Cross => join,
            Spelling::Pair => {
                let low = b.remainder(5).cast(Type::INT);
                join.on(a.quotient(5), b.quotient(5)).on(a.remainder(5), low)
            }
            _ => join.on(a, b),
        };
        if self.has_condition {
            let sum = col("l").times(3).plus(col("right")).remainder(29);
            join = join.matching(when(sum.equals(1), Literal::null(Type::BOOLEAN), sum.lt(3)));
        }
        join = if self.nulls_equal { join.nulls_equal() } else { join };
        let joined = left.join(&right, join.building(self.built)).unwrap();
        let or_null = |name: &str| -> Expr {
            let is_there = joined.schema().iter().any(|field| field.name == name);
            if is_there { col(name) } else { lit(Literal::null(Type::LONG)).alias(name) }
        };
        joined.select(["left", "right", "flag", "left_text", "right_text"].map(or_null)).unwrap()
    }

    fn expected(self, [left, right]: &[Keys; 2]) -> Vec<Joined> {
        let key = |key: &Option<i64>| if self.spelling == Spelling::Cross { Some(0) } else { *key };
        let mut rows_of = HashMap::<_, Vec<i64>>::new();
        right.iter().zip(0..).for_each(|(of, row)| rows_of.entry(key(of)).or_default().push(row));
        let (mut rows, mut is_alone) = (Vec::new(), vec![true; right.len()]);
        for (own, l) in left.iter().map(key).zip(0..) {
            let equal = rows_of
                .get(&own)
                .filter(|_| own.is_some() || self.nulls_equal)
                .into_iter()
                .flatten();
            let passes = |&&r: &&i64| !self.has_condition || matches!((3 * l + r) % 29, 0 | 2);
            let partners: Vec<_> = equal.filter(passes).copied().collect();
            partners.iter().for_each(|&r| is_alone[r as usize] = false);
            let is_unknown = !right.is_empty() && (own.is_none() || rows_of.contains_key(&None));
            match (self.kind, partners.is_empty()) {
                (Kind::Exists, is_empty) => rows.push((Some(l), None, Some(!is_empty))),
                (Kind::Left | Kind::Full | Kind::Anti, true) | (Kind::Semi, false) => {
                    rows.push((Some(l), None, None))
                }
                (Kind::NotIn, true) if !is_unknown => rows.push((Some(l), None, None)),
                (Kind::Semi | Kind::Anti | Kind::NotIn, _) => {}
                _ => rows.extend(partners.into_iter().map(|r| (Some(l), Some(r), None))),
            }
        }
        if matches!(self.kind, Kind::Right | Kind::Full) {
            rows.extend((0..).zip(is_alone).filter(|of| of.1).map(|(r, _)| (None, Some(r), None)));
        }
        rows.sort_unstable();
        rows
    }

    fn check(
        self,
        engine: &Engine,
        sides: &[Keys; 2],
        batch_rows: usize,
        memory_limit: Option<usize>,
        is_told: bool,
    ) -> Report {
        let options = RunOptions { memory_limit, ..RunOptions::default() };
        let mut execution = engine.execute(&self.query(engine), &options).unwrap();
        let mut inputs = sides.each_ref().map(|keys| keys.chunks(batch_rows).enumerate());
        let mut found = Vec::new();
        loop {
            match execution.next().unwrap_or_else(|error| panic!("{self:?}: {error}")) {
                Next::Batch(table) => found.extend(joined_rows(&table)),
                Next::Input => {
                    let batch = inputs[execution.wanted_input()].next();
                    let batch = batch.map(|(at, keys)| self.columns(engine, keys, at * batch_rows));
                    execution.push(batch.as_deref()).unwrap();
                }
                Next::Done => break,
                _ => {}
            }
            if is_told {
                execution.spill().unwrap();
            }
        }
        found.sort_unstable();
        let (expected, report) = (self.expected(sides), execution.report());
        assert!(
            found == expected,
            "{self:?}: {} rows, not {}\n{report}",
            found.len(),
            expected.len()
        );
        assert_eq!(engine.memory().live_bytes(), 0);
        report
    }
}

fn joined_rows(table: &NamedTable) -> impl Iterator<Item = Joined> + use<> {
    table.rows().unwrap().into_iter().map(|row| {
        let [left, right] =
            [0, 1].map(|at| if let Value::Integer(id) = row[at] { Some(id as i64) } else { None });
        let texts = [left, right].map(|id| id.map_or(Value::Null, |id| Value::Text(text_of(id))));
        assert_eq!(row[3..], texts);
        (left, right, if let Value::Bool(flag) = row[2] { Some(flag) } else { None })
    })
}

fn random_keys(rng: &mut Rng, rows: usize, distinct: i64, null_percent: u8) -> Keys {
    (0..rows).map(|_| (rng.u8(..100) >= null_percent).then(|| rng.i64(0..distinct))).collect()
}

fn join_line(report: &Report) -> (&str, u64) {
    let join = report.operators.iter().find(|of| of.description.contains(" join")).unwrap();
    (&join.description, join.spilled_bytes)
}

pub fn in_memory(engine: &Engine) {
    let (rng, mut lines) = (&mut Rng::with_seed(21), String::new());
    for (kind, spelling) in KINDS
        .into_iter()
        .flat_map(|kind| SPELLINGS.into_iter().chain([Spelling::Cross]).map(move |of| (kind, of)))
    {
        for round in 0..sized(8, 2) {
            let most = if spelling == Spelling::Cross { 70 } else { 400 };
            let distinct = *rng.choice(&[3, 40, 200]).unwrap();
            let sides = [(); 2].map(|()| match rng.u8(..8) {
                0 => Vec::new(),
                1 | 2 => (0..distinct.min(most as i64)).map(Some).collect(),
                _ => {
                    let (rows, nulls) =
                        (rng.usize(1..most), *rng.choice(&[0, 0, 10, 100]).unwrap());
                    random_keys(
                        rng,
                        if distinct == 3 { rows.min(120) } else { rows },
                        distinct,
                        nulls,
                    )
                }
            });
            let report = Case::random(rng, kind, spelling).check(
                engine,
                &sides,
                rng.usize(30..500),
                None,
                round == 1,
            );
            lines += join_line(&report).0;
        }
    }
    for words in [
        "direct table",
        "bitmap table",
        "hash table",
        "general table",
        "unique keys",
        "no row can pass",
    ] {
        assert!(lines.contains(words), "{words}");
    }
}

/// Every key of a span is there once, so the build side is put in their order.
pub fn arranged_by_key(engine: &Engine) {
    let rng = &mut Rng::with_seed(25);
    for (at, kind) in KINDS.into_iter().enumerate() {
        let case = Case::random(rng, kind, [Spelling::Dense, Spelling::Pair][at % 2]);
        let mut build: Keys = (5..9005).map(Some).collect();
        rng.shuffle(&mut build);
        let edges = [4, 5, 9004, 9005].map(Some).into();
        let mut sides = [[random_keys(rng, 3000, 10_000, 3), edges].concat(), build];
        sides.rotate_left(usize::from(case.built == Side::Left));
        let report = case.check(engine, &sides, 4000, None, false);
        assert!(join_line(&report).0.contains("direct table of 9000 unique keys"), "{report}");
    }
}

/// The build side is several times the limit.
pub fn spilled(engine: &Engine) {
    let rng = &mut Rng::with_seed(22);
    for (at, kind) in KINDS.into_iter().chain(KINDS).enumerate().take(sized(16, 8) as usize) {
        let case = Case::random(rng, kind, SPELLINGS[at % SPELLINGS.len()]);
        let nulls = if kind == Kind::NotIn { 0 } else { 1 };
        let mut sides =
            [random_keys(rng, 5000, 60_000, 1), random_keys(rng, 50_000, 60_000, nulls)];
        sides.rotate_left(usize::from(case.built == Side::Left));
        let report = case.check(engine, &sides, 4000, Some(600_000), false);
        assert!(
            matches!(join_line(&report), (line, 1..) if line.contains("partitions")),
            "{report}"
        );
    }
}

/// No hash divides it, so the probing rows meet it a part at a time.
pub fn one_key_holds_most(engine: &Engine) {
    let rng = &mut Rng::with_seed(23);
    for (at, kind) in
        KINDS.into_iter().chain(KINDS).chain(KINDS).enumerate().take(sized(24, 8) as usize)
    {
        let spelling = if at % 5 == 4 { Spelling::Cross } else { SPELLINGS[at % SPELLINGS.len()] };
        let case = Case::random(rng, kind, spelling);
        let mut build = random_keys(rng, 20_000, 500, 0);
        build.iter_mut().filter(|_| rng.u8(..100) < 95).for_each(|key| *key = Some(1));
        let others = if case.spelling == Spelling::Cross { 0 } else { 600 };
        let probe = [random_keys(rng, others, 1000, 2), vec![Some(1); 2]].concat();
        let mut sides = [probe, build];
        sides.rotate_left(usize::from(case.built == Side::Left));
        let report = case.check(engine, &sides, 3000, Some(400_000), false);
        assert!(join_line(&report).1 > 0, "{report}");
    }
}

/// Each of the first partitions is far too large.
pub fn divided_twice(engine: &Engine) {
    let rng = &mut Rng::with_seed(24);
    let case = Case {
        kind: Kind::Left,
        spelling: Spelling::Sparse,
        built: Side::Right,
        has_condition: false,
        nulls_equal: false,
    };
    let sides = [random_keys(rng, 300, 100_000, 5), random_keys(rng, 70_000, 100_000, 0)];
    let report = case.check(engine, &sides, 20_000, Some(300_000), false);
    // A key, an id and a short text.
    assert!(join_line(&report).1 > 2 * 70_000 * (8 + 8 + 4 + 6), "{report}");
}
