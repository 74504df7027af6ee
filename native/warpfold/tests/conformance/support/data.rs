//! Columns as plain values.

use std::fmt;
use std::ops::RangeInclusive;
use std::sync::Arc;

use warpfold::{Column, DType, Element, Engine, HostColumn};

use super::succeed;

/// Floats are their bits, so equality tells the zeros and the NaNs apart.
#[derive(Clone, PartialEq, Eq)]
pub enum Value {
    Int(i128),
    F32(u32),
    F64(u64),
    Text(Arc<[u8]>),
}

/// The bits in a fixed-width value.
pub fn bits_of(dtype: DType) -> u32 {
    8 * dtype.element().unwrap().width() as u32
}

/// The integers that a type holds.
pub fn range_of(dtype: DType) -> RangeInclusive<i128> {
    let unused = 128 - bits_of(dtype);
    match dtype {
        DType::BOOL8 => 0..=1,
        _ if dtype.element().unwrap().is_unsigned() => 0..=(u128::MAX >> unused) as i128,
        _ => i128::MIN >> unused..=i128::MAX >> unused,
    }
}

impl Value {
    /// The value of a fixed-width type that has the low bits of `bits`.
    pub fn from_bits(dtype: DType, bits: i128) -> Self {
        let unused = 128 - bits_of(dtype);
        match dtype.element().unwrap() {
            Element::F32 => Self::F32(bits as u32),
            Element::F64 => Self::F64(bits as u64),
            element if element.is_unsigned() => Self::Int(bits & range_of(dtype).end()),
            _ => Self::Int(bits << unused >> unused),
        }
    }

    pub fn from_bytes(dtype: DType, bytes: &[u8]) -> Self {
        match dtype {
            DType::STRING => Self::Text(bytes.into()),
            // A stray bit must show, not be masked away.
            DType::BOOL8 => Self::Int(bytes[0].into()),
            _ => Self::from_bits(
                dtype,
                bytes.iter().rev().fold(0, |bits, &b| bits << 8 | i128::from(b)),
            ),
        }
    }

    pub fn from_float(dtype: DType, value: f64) -> Self {
        match dtype {
            DType::FLOAT32 => Self::F32((value as f32).to_bits()),
            _ => Self::F64(value.to_bits()),
        }
    }

    /// The float nearest some decimal text, or with the bits that follow `0x`.
    pub fn parse_float(dtype: DType, text: &str) -> Self {
        match (text.strip_prefix("0x"), dtype) {
            (Some(hex), _) => Self::from_bits(dtype, i128::from_str_radix(hex, 16).expect(text)),
            (None, DType::FLOAT32) => Self::F32(text.parse::<f32>().expect(text).to_bits()),
            (None, _) => Self::F64(text.parse::<f64>().expect(text).to_bits()),
        }
    }

    pub fn canonical_nan(dtype: DType) -> Self {
        if dtype == DType::FLOAT32 { Self::F32(0x7FC << 20) } else { Self::F64(0x7FF8 << 48) }
    }

    pub fn bits(&self) -> i128 {
        match *self {
            Self::Int(value) => value,
            Self::F32(bits) => bits.into(),
            Self::F64(bits) => bits.into(),
            Self::Text(_) => panic!("{self:?} has no fixed width"),
        }
    }

    pub fn float(&self) -> Option<f64> {
        match *self {
            Self::F32(bits) => Some(f32::from_bits(bits).into()),
            Self::F64(bits) => Some(f64::from_bits(bits)),
            _ => None,
        }
    }

    pub fn text(&self) -> &[u8] {
        let Self::Text(bytes) = self else { panic!("{self:?} is not a string") };
        bytes
    }
}

impl fmt::Debug for Value {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Int(value) => write!(f, "{value}"),
            Self::F32(bits) => write!(f, "{:e} ({bits:#x})", f32::from_bits(*bits)),
            Self::F64(bits) => write!(f, "{:e} ({bits:#x})", f64::from_bits(*bits)),
            Self::Text(bytes) if bytes.len() > 40 => {
                write!(
                    f,
                    "{} bytes ending \"{}\"",
                    bytes.len(),
                    bytes[bytes.len() - 20..].escape_ascii()
                )
            }
            Self::Text(bytes) => write!(f, "\"{}\"", bytes.escape_ascii()),
        }
    }
}

#[derive(Clone)]
pub struct Data {
    pub dtype: DType,
    /// Null rows have a value too, which is uploaded and must not matter.
    pub values: Vec<Value>,
    pub valid: Option<Vec<bool>>,
}

impl Data {
    pub fn new(dtype: DType, values: impl IntoIterator<Item = Value>) -> Self {
        Self { dtype, values: values.into_iter().collect(), valid: None }
    }

    pub fn integers(dtype: DType, values: impl IntoIterator<Item = i128>) -> Self {
        Self::new(dtype, values.into_iter().map(Value::Int))
    }

    pub fn rows(&self) -> usize {
        self.values.len()
    }

    pub fn get(&self, row: usize) -> Option<&Value> {
        self.valid.as_ref().is_none_or(|valid| valid[row]).then(|| &self.values[row])
    }

    pub fn take(&self, rows: impl Iterator<Item = usize> + Clone) -> Self {
        let valid = self.valid.as_ref().map(|valid| rows.clone().map(|row| valid[row]).collect());
        Self { valid, ..Self::new(self.dtype, rows.map(|row| self.values[row].clone())) }
    }

    /// The same nulls with other values.
    pub fn map(&self, dtype: DType, function: impl FnMut(&Value) -> Value) -> Self {
        Self { valid: self.valid.clone(), ..Self::new(dtype, self.values.iter().map(function)) }
    }

    pub fn join(parts: &[&Self]) -> Self {
        let valid =
            parts.iter().flat_map(|part| (0..part.rows()).map(|row| part.get(row).is_some()));
        Self {
            valid: parts.iter().any(|part| part.valid.is_some()).then(|| valid.collect()),
            ..Self::new(parts[0].dtype, parts.iter().flat_map(|part| part.values.iter().cloned()))
        }
    }

    pub fn to_host(&self) -> HostColumn {
        fn narrowed<T: bytemuck::Pod>(data: &Data, narrow: fn(i128) -> T) -> HostColumn {
            let values: Vec<_> = data.values.iter().map(|value| narrow(value.bits())).collect();
            HostColumn::from_values(data.dtype, &values)
        }
        let mut host = match self.dtype.element().map(Element::width) {
            None => HostColumn::from_strings(self.values.iter().map(Value::text)),
            Some(1) => narrowed(self, |bits| bits as u8),
            Some(2) => narrowed(self, |bits| bits as u16),
            Some(4) => narrowed(self, |bits| bits as u32),
            Some(8) => narrowed(self, |bits| bits as u64),
            Some(_) => narrowed(self, |bits| bits),
        };
        if let Some(valid) = &self.valid {
            host = host.with_validity(|row| valid[row]);
        }
        host
    }

    pub fn upload(&self, engine: &Engine) -> Column {
        succeed(engine.upload(&self.to_host()), format_args!("uploading {self}"))
    }

    /// Also checks the column's null count against its mask.
    pub fn download(engine: &Engine, column: &Column, what: impl fmt::Display) -> Self {
        let host = succeed(engine.download(column), format_args!("{what}: downloading"));
        let dtype = host.dtype();
        let value = |row| host.bytes(row).map_or(Value::Int(0), |b| Value::from_bytes(dtype, b));
        let valid: Vec<_> = (0..host.rows()).map(|row| host.is_valid(row)).collect();
        let nulls = valid.iter().filter(|valid| !**valid).count();
        let counted = succeed(engine.null_count(column), format_args!("{what}: counting nulls"));
        assert!(counted == nulls, "{what}: the null count is {counted}, the mask has {nulls}");
        Self { valid: Some(valid), ..Self::new(dtype, (0..host.rows()).map(value)) }
    }
}

/// Like `INT32?[100]`, where the mark says that there is a mask.
impl fmt::Display for Data {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}{}[{}]", self.dtype, if self.valid.is_some() { "?" } else { "" }, self.rows())
    }
}

pub fn upload_all(engine: &Engine, table: &[Data]) -> Vec<Column> {
    table.iter().map(|data| data.upload(engine)).collect()
}
