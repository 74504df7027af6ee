//! From the values that a leaf stores to those of the wanted type.

use parquet::basic::Type as Physical;
use warpfold_core::dtype::Family;
use warpfold_core::expr::{Type, integer_range};
use warpfold_core::pages::{Storage, ValueForm};
use warpfold_core::{Backend, DType, Element, Error, Result, unsupported};

use crate::calendar::{DAY_MICROS, FIRST_AGREED_MICROS, FIRST_GREGORIAN_DAY, rebase_days};
use crate::errors::damaged;
use crate::request::Literal;
use crate::schema::{Meaning, Typing};
use crate::values::Values;

const JULIAN_DAY_OF_1970: i64 = 2_440_588;
const DAY_NANOS: i128 = DAY_MICROS as i128 * 1_000;
/// Values pass through 128 bits this many at a time.
const AT_ONCE: usize = 256;

/// Whether every value of one flat type is one of the other. As in Spark, a timestamp may gain or
/// lose its zone, and text may be read as bytes or the reverse.
pub(crate) fn widens(from: &Type, to: &Type) -> bool {
    use Family::*;
    let (old, new) = (from.dtype(), to.dtype());
    let (Some(narrow), Some(wide)) = (old.element(), new.element()) else {
        return old == DType::STRING && new == DType::STRING;
    };
    match (old.family(), new.family()) {
        (Integer | Decimal, Decimal) => match (from.digits(), to.digits()) {
            (Some((p, s)), Some((q, t))) => s <= t && p - s <= q - t,
            _ => false,
        },
        (Integer, Integer) => {
            old == new
                || (narrow.width() < wide.width() && (narrow.is_unsigned() || !wide.is_unsigned()))
        }
        (Integer, Float) => narrow.width() <= 4 && wide == Element::F64,
        (Float, Float) => narrow.width() <= wide.width(),
        (Timestamp, Timestamp) if from == &Type::DATE && to.is_zoned() => false,
        (Timestamp, Timestamp) | (Duration, Duration) => old.tick_nanos() >= new.tick_nanos(),
        _ => old == new,
    }
}

/// The calendar that a leaf's dates or timestamps are in.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Calendar {
    Gregorian,
    /// Julian before 1582. With the writer's time zone, unless that is UTC.
    Hybrid(Option<String>),
}

#[derive(Debug)]
pub(crate) struct Conversion {
    meaning: Meaning,
    physical: Physical,
    calendar: Calendar,
    dtype: DType,
    /// An integer is multiplied by the first, and divided by the second.
    scaling: [i128; 2],
}

impl Conversion {
    /// `None` if the leaf cannot be read as that type. A timestamp can be read in any unit.
    pub fn new(
        meaning: Meaning,
        physical: Physical,
        calendar: Calendar,
        to: &Type,
    ) -> Option<Self> {
        let dtype = to.dtype();
        let (tick, scale) = match meaning {
            Meaning::Date => (Some(DAY_NANOS), 0),
            Meaning::Int96 => (Some(1), 0),
            Meaning::Time(tick) | Meaning::Timestamp { tick, .. } => (Some(tick.into()), 0),
            Meaning::Decimal { scale, .. } => (None, scale),
            _ => (None, 0),
        };
        let is_retimed = matches!(meaning, Meaning::Timestamp { .. } | Meaning::Int96)
            && dtype.family() == Family::Timestamp;
        let own = [Typing::Spark, Typing::Cudf].map(|typing| meaning.ty(typing));
        if !is_retimed && !own.iter().any(|own| widens(own, to)) {
            return None;
        }
        let scaling = match (tick, dtype.tick_nanos().map(i128::from)) {
            (Some(old), Some(new)) => [(old / new).max(1), (new / old).max(1)],
            _ => [10_i128.checked_pow((-dtype.scale() - scale).try_into().ok()?)?, 1],
        };
        Some(Self { meaning, physical, calendar, dtype, scaling })
    }

    pub fn dtype(&self) -> DType {
        self.dtype
    }

    pub fn meaning(&self) -> Meaning {
        self.meaning
    }

    pub fn apply(&self, backend: &dyn Backend, values: Values) -> Result<Values> {
        let Some(element) = self.dtype.element() else { return values.into_arrays(backend) };
        if self.keeps_bits(&values, element) {
            return Ok(values);
        }
        let mut converted = Values::new(Some(element.width()));
        let room = converted.grow(backend, values.count)?;
        if self.meaning == Meaning::Float {
            let slots = bytemuck::cast_slice_mut::<_, f64>(room).iter_mut();
            slots.zip(values.bytes.typed::<f32>()).for_each(|(slot, &value)| *slot = value.into());
            return Ok(converted);
        }
        let mut integers = [0; AT_ONCE];
        for (at, room) in room.chunks_mut(AT_ONCE * element.width()).enumerate() {
            let integers = &mut integers[..room.len() / element.width()];
            self.load(&values, at * AT_ONCE, integers)?;
            self.adjust(integers)?;
            self.store(integers, element, room)?;
        }
        Ok(converted)
    }

    /// The same for a backend's own decoder, of stored values of this `width`. Its range leaves out
    /// what [`Self::apply`] refuses or rebases. `None` if it has no such form.
    pub fn form(&self, width: Option<usize>) -> Option<ValueForm> {
        let (dtype, scaling @ [factor, divisor]) = (self.dtype, self.scaling);
        let is_float = matches!(self.meaning, Meaning::Float | Meaning::Double);
        let (storage, width) = match (self.physical, width, dtype.element()) {
            (Physical::BYTE_ARRAY, _, None) => (Storage::Text, 0),
            (Physical::BOOLEAN, ..) => (Storage::Bit, 0),
            (_, Some(width), Some(to)) if to.is_float() => {
                (is_float && to.width() == width).then_some((Storage::LittleEndian, width))?
            }
            (Physical::INT32 | Physical::INT64, Some(width), _) => (Storage::LittleEndian, width),
            (Physical::INT96, Some(width), _) => (Storage::Int96, width),
            (_, Some(width @ 1..=16), Some(_)) => (Storage::BigEndian, width),
            _ => return None,
        };
        let (least, most) = integer_range(dtype.element().unwrap_or(Element::I128));
        let mut least = (least / factor).saturating_mul(divisor).max(self.first_as_stored());
        let mut most = (most / factor).saturating_mul(divisor).saturating_add(divisor - 1);
        if let Meaning::Decimal { precision, .. } = self.meaning {
            let bound = 10_i128.pow(precision as u32) - 1;
            (least, most) = (least.max(-bound), most.min(bound));
        }
        let unsigned_bits = self.mask().count_ones() % i128::BITS;
        Some(ValueForm { storage, width, unsigned_bits, range: least..=most, scaling, dtype })
    }

    /// The value of a bound in a leaf's statistics. `None` if it cannot serve as one.
    pub fn bound(&self, stored: &[u8]) -> Option<Literal> {
        Some(match self.meaning {
            Meaning::Text | Meaning::Binary => Literal::Bytes(stored.into()),
            Meaning::Float => Literal::Float(f32::from_le_bytes(stored.try_into().ok()?).into()),
            Meaning::Double => Literal::Float(f64::from_le_bytes(stored.try_into().ok()?)),
            Meaning::Int96 | Meaning::Nothing => return None,
            _ => {
                let mut value = [self.integer(stored)?];
                // Rebasing does not keep the order of times.
                if self.needs_rebasing(value[0]) {
                    return None;
                }
                self.adjust(&mut value).ok()?;
                match self.dtype.family() {
                    Family::Float => Literal::Float(value[0] as f64),
                    _ => Literal::Integer(value[0]),
                }
            }
        })
    }

    fn keeps_bits(&self, values: &Values, element: Element) -> bool {
        let is_alike = values.width == Some(element.width())
            && self.scaling == [1, 1]
            && self.calendar == Calendar::Gregorian;
        match (self.meaning, self.physical) {
            _ if !is_alike => false,
            (Meaning::Integer { bits, .. }, _) => bits >= 32,
            (Meaning::Decimal { precision, .. }, Physical::INT64) => {
                let bound = 10_u64.pow(precision as u32);
                // Without an early exit, the loop is vectorised.
                let outside = |value: &i64| (bound - 1).wrapping_sub(value.unsigned_abs());
                values.bytes.typed().iter().fold(0, |any, value| any | outside(value)) >> 63 == 0
            }
            (Meaning::Decimal { .. }, _) => false,
            _ => true,
        }
    }

    /// The bits of a sign-extended integer that count.
    fn mask(&self) -> i128 {
        match self.meaning {
            Meaning::Integer { bits, signed: false } => (1 << bits) - 1,
            _ => -1,
        }
    }

    /// `None` if it has the wrong length. An INT96 is in nanoseconds.
    fn integer(&self, stored: &[u8]) -> Option<i128> {
        let value = match self.physical {
            Physical::BOOLEAN => u8::from_le_bytes(stored.try_into().ok()?).into(),
            Physical::INT32 => i32::from_le_bytes(stored.try_into().ok()?).into(),
            Physical::INT64 => i64::from_le_bytes(stored.try_into().ok()?).into(),
            Physical::INT96 => {
                let nanos = i64::from_le_bytes(*stored.first_chunk()?);
                let days =
                    i64::from(i32::from_le_bytes(*stored.last_chunk()?)) - JULIAN_DAY_OF_1970;
                // Spark's writer wraps for the latest times, and its reader wraps back.
                let micros = days.wrapping_mul(DAY_MICROS).wrapping_add(nanos / 1_000);
                i128::from(micros) * 1_000 + i128::from(nanos % 1_000)
            }
            _ => {
                let (padding, digits) = stored.split_at(stored.len().saturating_sub(16));
                let sign = digits.first()?.cast_signed() >> 7;
                if padding.iter().any(|byte| byte.cast_signed() != sign) {
                    return None;
                }
                digits.iter().fold(sign.into(), |value: i128, &byte| value << 8 | i128::from(byte))
            }
        };
        Some(value & self.mask())
    }

    fn load(&self, values: &Values, first: usize, into: &mut [i128]) -> Result<()> {
        fn widen<T: bytemuck::Pod + Into<i128>>(from: &[T], mask: i128, into: &mut [i128]) {
            into.iter_mut().zip(from).for_each(|(slot, &value)| *slot = value.into() & mask);
        }
        match self.physical {
            Physical::INT32 => widen(&values.bytes.typed::<i32>()[first..], self.mask(), into),
            Physical::INT64 => widen(&values.bytes.typed::<i64>()[first..], self.mask(), into),
            _ => {
                for (slot, stored) in into.iter_mut().zip((first..).map(|at| values.get(at))) {
                    let wrong = || damaged!("a decimal has {} bytes", stored.len());
                    *slot = self.integer(stored).ok_or_else(wrong)?;
                }
            }
        }
        Ok(())
    }

    fn adjust(&self, integers: &mut [i128]) -> Result<()> {
        // Expressions leave out the checks that a decimal's precision makes needless.
        if let Meaning::Decimal { precision, .. } = self.meaning {
            let bound = 10_u128.pow(precision as u32);
            if let Some(value) = integers.iter().find(|value| value.unsigned_abs() >= bound) {
                return Err(damaged!("a decimal of {precision} digits holds {value}"));
            }
        }
        if let Calendar::Hybrid(zone) = &self.calendar {
            for value in integers.iter_mut().filter(|value| self.needs_rebasing(**value)) {
                *value = self.rebase(*value, zone.as_deref())?;
            }
        }
        // Nothing overflows: the wanted decimal has the digits, and a time is far from 128 bits.
        match self.scaling {
            [1, 1] => {}
            [factor, 1] => integers.iter_mut().for_each(|value| *value *= factor),
            [_, divisor] => integers.iter_mut().for_each(|it| *it = it.div_euclid(divisor)),
        }
        Ok(())
    }

    fn ticks_in_a_day(&self) -> i128 {
        match self.meaning {
            Meaning::Timestamp { tick, .. } => DAY_NANOS / i128::from(tick),
            Meaning::Int96 => DAY_NANOS,
            _ => 1,
        }
    }

    /// The lowest value that needs no rebasing.
    fn first_as_stored(&self) -> i128 {
        let first_day = match &self.calendar {
            Calendar::Gregorian => return i128::MIN,
            Calendar::Hybrid(None) => FIRST_GREGORIAN_DAY,
            Calendar::Hybrid(Some(_)) => FIRST_AGREED_MICROS / DAY_MICROS,
        };
        i128::from(first_day) * self.ticks_in_a_day()
    }

    fn needs_rebasing(&self, value: i128) -> bool {
        value < self.first_as_stored()
    }

    fn rebase(&self, value: i128, zone: Option<&str>) -> Result<i128> {
        if let Some(zone) = zone {
            return Err(unsupported!(
                "a timestamp before 1900 in the hybrid calendar is supported only in UTC, not {zone}"
            ));
        }
        let days = value.div_euclid(self.ticks_in_a_day()) as i64;
        Ok(value + i128::from(rebase_days(days) - days) * self.ticks_in_a_day())
    }

    fn store(&self, integers: &[i128], element: Element, into: &mut [u8]) -> Result<()> {
        fn narrow<T: bytemuck::Pod + TryFrom<i128>>(
            from: &[i128],
            into: &mut [u8],
        ) -> Result<(), i128> {
            for (slot, &value) in bytemuck::cast_slice_mut::<_, T>(into).iter_mut().zip(from) {
                *slot = value.try_into().map_err(|_| value)?;
            }
            Ok(())
        }
        let stored = match element {
            Element::I8 => narrow::<i8>(integers, into),
            Element::I16 => narrow::<i16>(integers, into),
            Element::I32 => narrow::<i32>(integers, into),
            Element::I64 => narrow::<i64>(integers, into),
            Element::I128 => narrow::<i128>(integers, into),
            Element::U8 => narrow::<u8>(integers, into),
            Element::U16 => narrow::<u16>(integers, into),
            Element::U32 => narrow::<u32>(integers, into),
            Element::U64 => narrow::<u64>(integers, into),
            Element::F32 | Element::F64 => {
                let slots = bytemuck::cast_slice_mut::<_, f64>(into).iter_mut();
                slots.zip(integers).for_each(|(slot, &value)| *slot = value as i64 as f64);
                Ok(())
            }
        };
        stored.map_err(|value| Error::Arithmetic(format!("{value} does not fit {}", self.dtype)))
    }
}
