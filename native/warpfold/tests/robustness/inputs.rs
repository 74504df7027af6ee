//! A column of each shape, and a digest that tells whether any has changed.

use std::hash::{DefaultHasher, Hash, Hasher};

use warpfold::{
    Aggregation, Column, DType, Engine, GroupBy, GroupedValues, HostColumn, Kind, NullPolicy,
    Result, Sequence,
};

/// Each has nulls unless noted, and is a slice.
pub struct Inputs {
    pub rows: usize,
    /// INT32 with about a quarter as many values as rows.
    pub keys: Column,
    /// INT32 without nulls, ascending in runs of three.
    pub runs: Column,
    pub longs: Column,
    /// Whole numbers, so that no order of adding them changes their sum.
    pub doubles: Column,
    pub decimals: Column,
    pub strings: Column,
    pub dictionary: Column,
    pub lists: Column,
    pub structs: Column,
    /// INT32 without nulls: the bounds of segments of the rows.
    pub offsets: Column,
}

impl Inputs {
    pub fn new(engine: &Engine, rows: usize) -> Result<Self> {
        let rng = &mut fastrand::Rng::with_seed(1);
        let ids: Vec<_> = (0..=rows).map(|_| rng.i32(0..=rows as i32 / 4)).collect();
        let mut upload = |host: HostColumn| {
            engine.slice(&engine.upload(&host.with_validity(|_| rng.u8(..) > 20))?, 1..rows + 1)
        };
        let integers = || HostColumn::from_values(DType::INT32, &ids);
        let texts = || HostColumn::from_strings(ids.iter().map(|id| format!("key {id:012}")));
        let pairs: Vec<_> =
            (0..=rows as i32 + 1).map(|row| (row + row % 2).min(rows as i32 + 1)).collect();
        let (keys, strings) = (upload(integers())?, upload(texts())?);
        let plain =
            |values: Vec<i32>| engine.upload(&HostColumn::from_values(DType::INT32, &values));
        Ok(Self {
            rows,
            runs: plain((0..rows as i32).map(|row| row / 3).collect())?,
            longs: engine.cast(&upload(integers())?, DType::INT64)?,
            doubles: engine.cast(&upload(integers())?, DType::FLOAT64)?,
            decimals: engine.cast(&upload(integers())?, DType::decimal128(-2))?,
            dictionary: engine.dictionary_encode(&strings)?,
            lists: upload(HostColumn::from_lists(&pairs, integers()))?,
            structs: upload(HostColumn::from_fields(rows + 1, vec![integers(), texts()]))?,
            offsets: plain((0..rows as i32).step_by(5).chain([rows as i32]).collect())?,
            keys,
            strings,
        })
    }

    pub fn all(&self) -> Vec<Column> {
        let Self { keys, runs, longs, doubles, decimals, strings, .. } = self;
        let Self { dictionary, lists, structs, offsets, .. } = self;
        let all =
            [keys, runs, longs, doubles, decimals, strings, dictionary, lists, structs, offsets];
        all.map(Column::clone).into()
    }

    /// Columns that a kind takes.
    pub fn values_for(&self, engine: &Engine, kind: Kind) -> Result<Vec<Column>> {
        use Kind::*;
        let row_numbers = Sequence::Integer { first: 0, step: 1 };
        let of_each_row = |aggregation| {
            let table =
                [engine.sequence(DType::INT32, row_numbers, self.rows)?, self.doubles.clone()];
            let request = GroupBy {
                keys: vec![0],
                aggregations: vec![(1, aggregation)],
                ..GroupBy::default()
            };
            Ok(engine.group_by(&table, &request)?.columns.split_off(1))
        };
        let columns = match kind {
            MergeHistogram => return of_each_row(Aggregation::HISTOGRAM),
            MergeTDigest => return of_each_row(aggregation(TDigest)),
            MergeM2 => {
                let fields = [&self.longs, &self.doubles, &self.doubles].map(Column::clone);
                return Ok(vec![engine.make_struct(self.rows, &fields)?]);
            }
            Covariance | Correlation | CoMoments | Regression => {
                let fields = [&self.doubles, &self.decimals].map(Column::clone);
                return Ok(vec![engine.make_struct(self.rows, &fields)?]);
            }
            // Zeros and ones, whose product fits.
            Product => {
                let flags = engine.is_null(&self.longs)?;
                return Ok(vec![engine.cast(&flags, DType::INT64)?]);
            }
            MinBy | MaxBy => vec![&self.structs],
            Mode | TopK => vec![&self.doubles, &self.structs],
            MergeLists | MergeSets => vec![&self.lists],
            Min | ArgMax | CollectSet | NUnique | Rank | Lead => {
                vec![&self.doubles, &self.strings, &self.structs]
            }
            Max | NthElement | Histogram => vec![&self.decimals, &self.dictionary],
            Moments => vec![&self.doubles],
            Sum | Mean | Variance | Median => vec![&self.doubles, &self.decimals],
            _ => vec![&self.longs],
        };
        Ok(columns.into_iter().cloned().collect())
    }
}

/// A kind with some parameters.
pub fn aggregation(kind: Kind) -> Aggregation {
    use Kind::*;
    let exclude = NullPolicy::Exclude as i64;
    let (integers, doubles): (&[i64], &[f64]) = match kind {
        Count | WideCount | NUnique | CollectList => (&[exclude], &[]),
        Variance | Std | Covariance | Lead | Lag | BitwiseAgg => (&[1], &[]),
        Quantile => (&[0], &[0.25, 0.5]),
        NthElement => (&[1, exclude], &[]),
        CollectSet => (&[exclude, 0, 0], &[]),
        MergeSets => (&[0, 0], &[]),
        HostUdf => {
            return Aggregation::host_udf(|of: &GroupedValues| of.aggregate(&Aggregation::SUM));
        }
        TDigest | MergeTDigest => (&[100], &[]),
        Regression => (&[0], &[]),
        MinBy | Mode => (&[0, 0], &[]),
        MaxBy | TopK | BottomK => (&[0, 1], &[]),
        Moments => (&[2], &[]),
        ApproxNUnique => (&[0], &[0.05]),
        ApproxQuantile => (&[0, 2], &[0.75, 0.25]),
        Ewma => (&[], &[0.5]),
        _ => (&[], &[]),
    };
    Aggregation::from_wire(kind.id(), integers, doubles).unwrap()
}

pub fn digest(engine: &Engine, columns: &[Column]) -> Vec<u64> {
    let of_column = |column| {
        let (host, mut hasher) = (engine.download(column).unwrap(), DefaultHasher::new());
        (column.type_name(), host.rows()).hash(&mut hasher);
        (0..host.rows()).for_each(|row| hash_row(&host, row, &mut hasher));
        hasher.finish()
    };
    columns.iter().map(of_column).collect()
}

fn hash_row(host: &HostColumn, row: usize, hasher: &mut DefaultHasher) {
    host.is_valid(row).hash(hasher);
    match host.dtype() {
        _ if !host.is_valid(row) => {}
        DType::STRUCT => {
            // Co-moments end with what their means lost in rounding, which is all last bits.
            let kept = if host.children().len() == 8 { 6 } else { usize::MAX };
            host.children().iter().take(kept).for_each(|field| hash_row(field, row, hasher));
        }
        DType::LIST => {
            let elements = host.element_rows(row).unwrap();
            elements.len().hash(hasher);
            elements.for_each(|row| hash_row(&host.children()[0], row, hasher));
        }
        // The last bits of a variance depend on the order of the rows.
        DType::FLOAT64 => {
            let value: f64 = bytemuck::pod_read_unaligned(host.bytes(row).unwrap());
            (value as f32).to_bits().hash(hasher);
        }
        _ => host.bytes(row).hash(hasher),
    }
}
