//! Seeded group-by inputs, and the check of a group-by on every strategy.

use fastrand::Rng;
use warpfold::{
    Aggregation, Column, DType, Engine, Family, GroupBy, GroupByOptions, Grouped, Kind, Result,
};

use crate::reference::aggregate::results;
use crate::reference::{canonical_key, groups, keys_of};
use crate::support::{
    Data, Nulls, Value, Wanted, any_overflow, any_value, bits_of, check_wanted, extremes,
    strategies, succeed, succeed_or_overflow, upload_slice,
};

/// How rows are shared among groups.
#[derive(Clone, Copy, Debug)]
pub enum Spread {
    /// Evenly, so that there are exactly as many groups as asked, given the rows.
    Uniform,
    Skewed,
    /// In runs, some of them longer than a tile.
    Clustered,
    /// Most rows in three groups, and the rest in rare ones.
    Hot,
    /// Four groups in the first half, and all of them in the second.
    Shifting,
    /// Seven groups, but for a few rows that a sample will miss.
    Stragglers,
}

/// How the number of a group becomes a fixed-width key.
#[derive(Clone, Copy, Debug)]
pub enum Pattern {
    /// Consecutive, from just below zero.
    Dense,
    /// Consecutive, through the greatest value and on from the least.
    Wrapping,
    /// The type's extremes, and then random bits.
    Sparse,
    HighBits,
    /// Apart only from this bit up, with all bits below it set.
    From(u32),
}

#[derive(Clone, Debug)]
pub struct Workload {
    pub seed: u64,
    pub rows: usize,
    pub groups: usize,
    pub spread: Spread,
    pub pattern: Pattern,
    /// The most bytes in a string key.
    pub longest: usize,
    pub keys: Vec<(DType, Nulls)>,
    pub values: Vec<(DType, Nulls, Vec<Aggregation>)>,
    pub options: GroupByOptions,
    /// The indices, among keys and then values, of the columns to dictionary-encode.
    pub dictionaries: Vec<usize>,
}

impl Default for Workload {
    fn default() -> Self {
        Self {
            seed: 0,
            rows: 5000,
            groups: 100,
            spread: Spread::Uniform,
            pattern: Pattern::Sparse,
            longest: 5,
            keys: vec![(DType::INT64, Nulls::NoMask)],
            values: vec![(DType::INT64, Nulls::NoMask, vec![Aggregation::SUM])],
            options: GroupByOptions::default(),
            dictionaries: Vec::new(),
        }
    }
}

impl Workload {
    pub fn check(&self, engine: &Engine) {
        self.check_each(engine, strategies(engine));
    }

    pub fn check_each(
        &self,
        engine: &Engine,
        strategies: impl IntoIterator<Item = Option<String>>,
    ) {
        let (data, request) = (self.table(), self.request());
        // Odd seeds slice each column at its own odd offset.
        let offset = |at: usize| (self.seed as usize % 2) * (2 * at + self.seed as usize % 32);
        let upload =
            |(at, data)| upload_slice(engine, data, offset(at), self.dictionaries.contains(&at));
        let columns: Vec<_> = data.iter().enumerate().map(upload).collect();
        let Self { seed, groups, spread, pattern, longest, dictionaries, .. } = self;
        let what = format!(
            "seed {seed}, {groups} ids, {spread:?}, {pattern:?}, strings to {longest}, \
             dictionaries {dictionaries:?}, offset {}",
            offset(0)
        );
        let answer = Answer::new(&data, &request);
        assert!(!answer.overflows(), "{what}: an overflow would hide the other results");
        answer.check_each(engine, &columns, &request, strategies, &what);
    }

    pub fn request(&self) -> GroupBy {
        let columns = self.values.iter().zip(self.keys.len()..);
        let aggregations =
            columns.flat_map(|((.., kinds), at)| kinds.iter().map(move |a| (at, a.clone())));
        GroupBy {
            keys: (0..self.keys.len()).collect(),
            aggregations: aggregations.collect(),
            options: self.options.clone(),
        }
    }

    pub fn table(&self) -> Vec<Data> {
        let rng = &mut Rng::with_seed(self.seed);
        let ids = self.ids(rng);
        let mut table = Vec::new();
        for &(dtype, nulls) in &self.keys {
            let mut keys = self.distinct_keys(rng, dtype);
            if self.keys.len() > 1 {
                // Few values in each column, so that groups differ in only some of their keys.
                let choices = (self.groups as f64).powf(1.0 / self.keys.len() as f64) as usize + 2;
                keys = (0..self.groups)
                    .map(|_| keys[rng.usize(..choices) % self.groups].clone())
                    .collect();
            }
            let values = ids.iter().map(|&id| keys[id].clone());
            table.push(Data { valid: nulls.mask(rng, self.rows), ..Data::new(dtype, values) });
        }
        for &(dtype, nulls, ref kinds) in &self.values {
            let mut data = Data::new(dtype, ids.iter().map(|&id| self.value(rng, dtype, id)));
            // A checked sum gets values as large as all of them can be and still fit it.
            if kinds.contains(&Aggregation::SUM) && dtype.family() != Family::Float {
                let spare_bits =
                    if dtype.family() == Family::Integer { 64 - bits_of(dtype) } else { 0 };
                let shift = (self.rows.max(1).ilog2() + 2).saturating_sub(spare_bits);
                data = data.map(dtype, |value| Value::Int(value.bits() >> shift));
            }
            data.valid = nulls.mask(rng, self.rows);
            for (row, valid) in data.valid.iter_mut().flatten().enumerate() {
                *valid &= ids[row] % 11 != 5;
                if !*valid {
                    data.values[row] = any_value(rng, dtype);
                }
            }
            table.push(data);
        }
        table
    }

    pub fn ids(&self, rng: &mut Rng) -> Vec<usize> {
        let (rows, groups) = (self.rows, self.groups);
        let (mut run_id, mut run_left) = (0, 0);
        let mut id = |row: usize| match self.spread {
            Spread::Uniform => row,
            Spread::Skewed => (groups as f64 + 1.0).powf(rng.f64()) as usize - 1,
            Spread::Clustered => {
                if run_left == 0 {
                    let longest =
                        if rng.usize(..groups) < 2 { 3000 } else { 2 * rows / groups + 1 };
                    (run_id, run_left) = (run_id + 1, rng.usize(1..=longest));
                }
                run_left -= 1;
                run_id
            }
            Spread::Hot if rng.u8(..10) < 8 => rng.usize(..3),
            Spread::Shifting if row < rows / 2 => rng.usize(..4),
            Spread::Stragglers if row != rows - 2 && rng.usize(..rows) > 20 => rng.usize(..7),
            _ => rng.usize(..groups),
        };
        let mut ids: Vec<_> = (0..rows).map(|row| id(row) % groups).collect();
        if matches!(self.spread, Spread::Uniform) {
            rng.shuffle(&mut ids);
        }
        ids
    }

    /// A key for each id; they repeat only if the type or the pattern has too few.
    fn distinct_keys(&self, rng: &mut Rng, dtype: DType) -> Vec<Value> {
        if dtype == DType::STRING {
            return (0..self.groups).map(|id| self.string_key(rng, id)).collect();
        }
        let (edges, bits) = (extremes(dtype), bits_of(dtype));
        let key = |id: usize| {
            let number = id as i128;
            let bits = match self.pattern {
                Pattern::Dense => number - 2,
                Pattern::Wrapping => (i128::MAX >> (128 - bits)).wrapping_add(number - 2),
                Pattern::Sparse if id < edges.len() => edges[id].bits(),
                Pattern::Sparse => rng.i128(..),
                Pattern::HighBits => number.reverse_bits() >> (128 - bits),
                Pattern::From(bit) => !(number << bit.min(bits - 1)),
            };
            Value::from_bits(dtype, bits)
        };
        (0..self.groups).map(key).collect()
    }

    /// Strings that differ only in length, in zero bytes, or in a few bytes at any place.
    fn string_key(&self, rng: &mut Rng, id: usize) -> Value {
        let len = if id.is_multiple_of(2) { self.longest } else { rng.usize(..=self.longest) };
        let mut bytes = vec![[0xFF, 0, b'k', 0][id % 4]; len];
        if id >= 8 && len > 0 {
            let at = if rng.bool() { len.saturating_sub(3) } else { rng.usize(..len) };
            bytes[at..].iter_mut().take(3).for_each(|byte| *byte = rng.u8(..));
        }
        Value::Text(bytes.into())
    }

    /// Each group has its own sort of values, so that NaNs and zeros in some hide nothing in others.
    fn value(&self, rng: &mut Rng, dtype: DType, id: usize) -> Value {
        let sort = (id as u64 + self.seed) % 8;
        let sign = if rng.bool() { 1.0 } else { -1.0 };
        match (dtype.family(), sort) {
            (Family::String, _) | (_, 7) => any_value(rng, dtype),
            // One value only, which may be the identity of a state.
            (_, 6) => {
                let edges = extremes(dtype);
                edges[id / 8 % edges.len()].clone()
            }
            (Family::Float, 5) => Value::from_float(dtype, sign * 0.0),
            (Family::Float, 4) => Value::from_float(dtype, -(rng.f64() * 1e8).round() / 100.0),
            (Family::Float, _) => {
                Value::from_float(dtype, sign * (1.0 + (rng.f64() - 0.5) / 128.0))
            }
            (_, 5) => Value::from_bits(dtype, rng.i128(-3..=3)),
            (_, 4) => Value::from_bits(dtype, rng.i128(-1000..0)),
            // A product of odd numbers never wraps to zero.
            _ => Value::from_bits(dtype, rng.i128(..) | 1),
        }
    }
}

/// Runs the request with each strategy; `columns` hold `table`.
pub fn check_group_by(
    engine: &Engine,
    table: &[Data],
    columns: &[Column],
    request: &GroupBy,
    what: &str,
) {
    Answer::new(table, request).check_each(engine, columns, request, strategies(engine), what);
}

/// A group-by on a table without structs: MERGE_M2 takes its column and the next two as fields.
pub fn group_by_fields(engine: &Engine, table: &[Column], request: &GroupBy) -> Result<Grouped> {
    let (table, request) = with_structs(engine, table, request)?;
    engine.group_by(&table, &request)
}

pub fn with_structs(
    engine: &Engine,
    table: &[Column],
    request: &GroupBy,
) -> Result<(Vec<Column>, GroupBy)> {
    let (mut table, mut request) = (table.to_vec(), request.clone());
    for (at, _) in request.aggregations.iter_mut().filter(|(_, a)| a.kind() == Kind::MergeM2) {
        table.push(engine.make_struct(table[0].rows(), &table[*at..*at + 3])?);
        *at = table.len() - 1;
    }
    Ok((table, request))
}

/// Puts the fields of each struct in its place. They must have as many nulls as it has.
pub fn with_fields(engine: &Engine, columns: &[Column]) -> Vec<Column> {
    let fields = |column: &Column| {
        if column.dtype() != DType::STRUCT {
            return vec![column.clone()];
        }
        let fields = succeed(engine.children(column), "taking a struct apart");
        for field in &fields {
            assert_eq!(engine.null_count(field), engine.null_count(column), "a field's nulls");
        }
        fields
    };
    columns.iter().flat_map(fields).collect()
}

/// What a group-by must give.
pub struct Answer {
    shape: String,
    keys: usize,
    in_order: bool,
    group_sizes: Vec<usize>,
    /// The name, type and rows of each result column.
    columns: Vec<(String, DType, Vec<Wanted>)>,
}

impl Answer {
    pub fn new(table: &[Data], request: &GroupBy) -> Self {
        let (groups, options) = (groups(table, request), &request.options);
        let mut columns = Vec::new();
        for key in request.keys.iter().map(|&at| &table[at]) {
            let of = |rows: &Vec<usize>| {
                Wanted::of(key.get(rows[0]).map(|value| canonical_key(key.dtype, value)).as_ref())
            };
            columns.push((format!("key {key}"), key.dtype, groups.iter().map(of).collect()));
        }
        for (at, aggregation) in &request.aggregations {
            let name = format!("{} of {}", aggregation.kind().name(), table[*at]);
            let fields = results(aggregation, &table[*at..], &groups, options);
            columns.extend(fields.into_iter().map(|(dtype, wanted)| (name.clone(), dtype, wanted)));
        }
        let sorts =
            |(_, a): &(_, Aggregation)| matches!(a.kind(), Kind::BitwiseAgg | Kind::MergeM2);
        let keys: Vec<_> = request.keys.iter().map(|&at| table[at].to_string()).collect();
        let nulls = if options.ignore_null_keys { "dropped" } else { "kept" };
        let (keys, count) = (keys.join(" "), request.aggregations.len());
        Self {
            shape: format!(
                "keys {keys}, nulls {nulls}, {} groups, {count} aggregations",
                groups.len()
            ),
            keys: request.keys.len(),
            in_order: options.sorted_output
                || options.keys_sorted
                || request.aggregations.iter().any(sorts),
            group_sizes: groups.iter().map(Vec::len).collect(),
            columns,
        }
    }

    pub fn overflows(&self) -> bool {
        self.columns.iter().any(|(.., wanted)| any_overflow(wanted))
    }

    /// Runs the request on `table` with each of these strategies.
    pub fn check_each(
        &self,
        engine: &Engine,
        table: &[Column],
        request: &GroupBy,
        strategies: impl IntoIterator<Item = Option<String>>,
        what: &str,
    ) {
        for strategy in strategies {
            let what = format!("{what}, forcing {strategy:?}");
            let mut request = request.clone();
            request.options.strategy = strategy;
            let grouped = group_by_fields(engine, table, &request);
            let shape = format_args!("{what}, {}", self.shape);
            let Some(grouped) = succeed_or_overflow(grouped, self.overflows(), shape) else {
                continue;
            };
            self.check(engine, &grouped.columns, &format!("{what}, ran {}", grouped.strategy));
        }
    }

    pub fn check(&self, engine: &Engine, columns: &[Column], what: &str) {
        let (columns, what) = (with_fields(engine, columns), format!("{what}, {}", self.shape));
        assert_eq!(columns.len(), self.columns.len(), "{what}: the number of columns");
        let mut got: Vec<_> = columns.iter().map(|c| Data::download(engine, c, &what)).collect();
        let rows = got[0].rows();
        assert!(got.iter().all(|data| data.rows() == rows), "{what}: the columns differ in length");
        if !self.in_order {
            let keys: Vec<_> = got[..self.keys].iter().collect();
            let mut order: Vec<_> = (0..rows).collect();
            order.sort_by_cached_key(|&row| keys_of(&keys, row));
            got = got.iter().map(|data| data.take(order.iter().copied())).collect();
        }
        let about = |group: usize| {
            format!(" (first key {:?}, {} rows)", self.columns[0].2[group], self.group_sizes[group])
        };
        for (at, (got, (name, dtype, wanted))) in got.iter().zip(&self.columns).enumerate() {
            check_wanted(got, *dtype, wanted, format_args!("{what}, column {at}, {name}"), about);
        }
    }
}
