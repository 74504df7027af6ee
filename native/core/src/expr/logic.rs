//! Comparisons, logic in three values, and choosing among values.

use std::sync::Arc;

use super::decimal::Digits;
use super::node::{Expr, Value};
use super::op::{Lane, Op};
use super::rules::Rules;
use super::term::{Source, Table, Term};
use super::types::Type;
use crate::dtype::Family;
use crate::error::Result;
use crate::invalid;

/// An `IN` with more literals than this searches a table of them.
const MOST_COMPARED: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    Equal,
    NotEqual,
    Less,
    LessEqual,
    Greater,
    GreaterEqual,
}

impl Comparison {
    /// Of one lane. Floats compare as in IEEE 754.
    pub fn of(self, a: &Term, b: &Term) -> Term {
        match self {
            Self::Equal => a.equals(b),
            Self::NotEqual => !a.equals(b),
            Self::Less => a.less(b),
            Self::LessEqual => a.at_most(b),
            Self::Greater => b.less(a),
            Self::GreaterEqual => b.at_most(a),
        }
    }

    /// Floats compare as keys do: NaN is equal to itself, and above every other.
    fn of_keys(self, a: &Term, b: &Term) -> Term {
        match self {
            Self::Equal => a.equals(b) | a.is_nan() & b.is_nan(),
            Self::NotEqual => !Self::Equal.of_keys(a, b),
            Self::Less => a.less(b) | b.is_nan() & !a.is_nan(),
            Self::LessEqual => a.at_most(b) | b.is_nan(),
            Self::Greater => Self::Less.of_keys(b, a),
            Self::GreaterEqual => Self::LessEqual.of_keys(b, a),
        }
    }
}

impl Expr {
    pub fn compare(&self, comparison: Comparison, other: &Self, rules: &Rules) -> Result<Self> {
        Self::call(
            ["=", "<>", "<", "<=", ">", ">="][comparison as usize],
            &[self, other],
            |of, name| {
                let [a, b] = comparable(of, rules, name)?;
                Ok(Self::strict(Type::BOOLEAN, comparison.of_keys(a.term(), b.term()), &[&a, &b]))
            },
        )
    }

    /// `<=>`: never null, and true of two nulls.
    pub fn is_same(&self, other: &Self, rules: &Rules) -> Result<Self> {
        Self::call("<=>", &[self, other], |of, name| {
            let [a, b] = comparable(of, rules, name)?;
            let equal = Comparison::Equal.of_keys(a.term(), b.term());
            let same = (a.valid() & b.valid()).select(&equal, &!(a.valid() | b.valid()));
            Ok(Self::of_term(Type::BOOLEAN, same).after(b.error()).after(a.error()))
        })
    }

    /// `IN`: null if the value is, or if it is not found and the list has a null.
    pub fn is_in(&self, list: &[Self], rules: &Rules) -> Result<Self> {
        let arguments: Vec<_> = [self].into_iter().chain(list).collect();
        Self::call("in", &arguments, |of, name| {
            let common = Self::unified(of, rules, name)?;
            let (value, mut list) = (&common[0], common[1..].to_vec());
            if value.ty().lane().is_none() {
                return Err(Self::mismatch(name, &of[..1], "flat values"));
            }
            let mut found = Self::of_term(Type::BOOLEAN, Term::boolean(false));
            if list.iter().filter_map(known_value).count() > MOST_COMPARED {
                let known = list.iter().filter_map(known_value).collect();
                found = value.map(Type::BOOLEAN, is_among(value.term(), known)?);
                list.retain(|item| known_value(item).is_none());
            }
            let equal = |item: &Self| {
                let equal = Comparison::Equal.of_keys(value.term(), item.term());
                Self::strict(Type::BOOLEAN, equal, &[value, item])
            };
            Ok(list.iter().fold(found, |found, item| decided_by(true, &found, &equal(item))))
        })
    }

    /// The second is computed only where the first is not false.
    pub fn and(&self, other: &Self) -> Result<Self> {
        Self::of_booleans("and", &[self, other], || decided_by(false, self, other))
    }

    pub fn or(&self, other: &Self) -> Result<Self> {
        Self::of_booleans("or", &[self, other], || decided_by(true, self, other))
    }

    pub fn not(&self) -> Result<Self> {
        Self::of_booleans("not", &[self], || self.map(Type::BOOLEAN, !self.term()))
    }

    fn of_booleans(name: &str, arguments: &[&Self], make: impl FnOnce() -> Self) -> Result<Self> {
        Self::call(name, arguments, |of, name| {
            match of.iter().all(|of| *of.ty() == Type::BOOLEAN) {
                true => Ok(make()),
                false => Err(Self::mismatch(name, of, "booleans")),
            }
        })
    }

    /// Whether a boolean is valid and true.
    pub fn holds(&self) -> Term {
        self.valid() & self.term()
    }

    pub fn is_null(&self) -> Result<Self> {
        Self::call("isnull", &[self], |_, _| Ok(self.test(!self.valid())))
    }

    pub fn is_not_null(&self) -> Result<Self> {
        Self::call("isnotnull", &[self], |_, _| Ok(self.test(self.valid().clone())))
    }

    /// False of a null.
    pub fn is_nan(&self) -> Result<Self> {
        Self::call("isnan", &[self], |of, name| match self.ty().is_number() {
            true => Ok(self.test(self.valid() & self.term().is_nan())),
            false => Err(Self::mismatch(name, of, "a number")),
        })
    }

    fn test(&self, holds: Term) -> Self {
        Self::of_term(Type::BOOLEAN, holds).after(self.error())
    }

    /// `CASE`, and `if`: the value of the first condition that holds, or `otherwise`, or null.
    pub fn case(
        branches: &[(Self, Self)],
        otherwise: Option<&Self>,
        rules: &Rules,
    ) -> Result<Self> {
        let arguments: Vec<_> =
            branches.iter().flat_map(|(a, b)| [a, b]).chain(otherwise).collect();
        Self::call("case", &arguments, |of, name| {
            let (pairs, last) = of.as_chunks::<2>();
            if let Some([condition, _]) = pairs.iter().find(|[of, _]| *of.ty() != Type::BOOLEAN) {
                return Err(Self::mismatch(
                    name,
                    std::slice::from_ref(condition),
                    "boolean conditions",
                ));
            }
            let values: Vec<_> =
                pairs.iter().map(|[_, value]| value).chain(last).cloned().collect();
            let values = Self::unified(at_least_one(&values, name)?, rules, name)?;
            let rest =
                values.get(pairs.len()).cloned().map_or_else(|| Self::null(values[0].ty()), Ok)?;
            pairs.iter().zip(&values).rev().try_fold(rest, |rest, ([condition, _], value)| {
                Ok(Self::choose(&condition.holds(), value, &rest)?.after(condition.error()))
            })
        })
    }

    pub fn coalesce(values: &[Self], rules: &Rules) -> Result<Self> {
        Self::call("coalesce", &values.iter().collect::<Vec<_>>(), |of, name| {
            let mut values = Self::unified(at_least_one(of, name)?, rules, name)?;
            let last = values.pop().expect("there is one");
            values.iter().rev().try_fold(last, |rest, value| {
                let known = value.clone().valid_where(Term::boolean(true));
                Ok(Self::choose(value.valid(), &known, &rest)?.after(value.error()))
            })
        })
    }

    /// Of the values that are not null.
    pub fn least(values: &[Self], rules: &Rules) -> Result<Self> {
        Self::extreme("least", Comparison::Less, values, rules)
    }

    pub fn greatest(values: &[Self], rules: &Rules) -> Result<Self> {
        Self::extreme("greatest", Comparison::Greater, values, rules)
    }

    fn extreme(name: &str, beats: Comparison, values: &[Self], rules: &Rules) -> Result<Self> {
        Self::call(name, &values.iter().collect::<Vec<_>>(), |of, name| {
            let values = Self::unified(at_least_one(of, name)?, rules, name)?;
            if values[0].ty().lane().is_none() {
                return Err(Self::mismatch(name, of, "flat values"));
            }
            Ok(values[1..].iter().fold(values[0].clone(), |best, next| {
                let wins = next.valid() & (!best.valid() | beats.of_keys(next.term(), best.term()));
                let result =
                    Self::of_term(best.ty().clone(), wins.select(next.term(), best.term()));
                result
                    .valid_where(best.valid() | next.valid())
                    .after(next.error())
                    .after(best.error())
            }))
        })
    }

    /// A float with one zero and one NaN, in a struct too. Any other value stays as it is.
    pub fn normalise(&self) -> Result<Self> {
        fn normalised(of: &Expr) -> Expr {
            let value = match of.value() {
                Value::Flat(term) if term.lane().is_float() => Value::Flat(term.normalised()),
                Value::Fields(fields) => Value::Fields(fields.iter().map(normalised).collect()),
                other => other.clone(),
            };
            Expr::of(of.ty().clone(), value).valid_where(of.valid().clone()).after(of.error())
        }
        Self::call("normalise", &[self], |_, _| Ok(normalised(self)))
    }
}

fn at_least_one<'a>(values: &'a [Expr], name: &str) -> Result<&'a [Expr]> {
    if values.is_empty() { Err(invalid!("{name} needs at least one value")) } else { Ok(values) }
}

/// Two flat values in one lane. Decimals lose no digit.
fn comparable(of: &[Expr], rules: &Rules, name: &Arc<str>) -> Result<[Expr; 2]> {
    let has_decimal = of.iter().any(|value| value.ty().family() == Family::Decimal);
    if let (Some(x), Some(y), true) = (Digits::of(&of[0]), Digits::of(&of[1]), has_decimal)
        && of[0].ty() != of[1].ty()
    {
        // Their order is that of their difference and zero.
        let difference = x.sum(&y, true).term;
        let sign = difference.max(&difference.like(-1)).min(&difference.like(1)).to(Lane::I32);
        return Ok([
            of[0].map(Type::INT, sign),
            of[1].map(Type::INT, Term::constant(Lane::I32, 0)),
        ]);
    }
    match Expr::unified(of, rules, name)?.as_slice() {
        [a, b] if a.ty().lane().is_some() => Ok([a.clone(), b.clone()]),
        _ => Err(Expr::mismatch(name, of, "flat values")),
    }
}

/// `OR` if it is true that decides, and `AND` if it is false.
fn decided_by(decisive: bool, a: &Expr, b: &Expr) -> Expr {
    let decides = |of: &Expr| of.valid() & if decisive { of.term().clone() } else { !of.term() };
    let decided = Expr::of_term(Type::BOOLEAN, Term::boolean(decisive));
    let rest = b.clone().valid_where(b.valid() & (a.valid() | decides(b)));
    Expr::choose(&decides(a), &decided, &rest).expect("booleans").after(a.error())
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Known {
    /// Or a float's [`Term::normalised`] bits.
    Integer(i128),
    Text(Vec<u8>),
}

/// The value of a literal, even one that was widened.
fn known_value(item: &Expr) -> Option<Known> {
    let mut term = Some(item).filter(|item| item.is_certain())?.term();
    if term.op() == Op::Convert && term.lane().is_integer() {
        term = term.operands().first().filter(|of| of.lane().is_integer())?;
    }
    Some(match (term.source()?, term.lane()) {
        (&Source::Bits(bits), Lane::F32) => {
            let value = f32::from_bits(bits as u32) + 0.0;
            Known::Integer(
                (if value.is_nan() { 0x7FC0_0000 } else { value.to_bits() as i32 }).into(),
            )
        }
        (&Source::Bits(bits), Lane::F64) => {
            let value = f64::from_bits(bits as u64) + 0.0;
            Known::Integer(
                (if value.is_nan() { 0x7FF8 << 48 } else { value.to_bits() as i64 }).into(),
            )
        }
        (&Source::Bits(bits), _) => Known::Integer(bits),
        (Source::Table(table), Lane::Text) if table.offsets.len() == 2 => {
            Known::Text(table.values.clone())
        }
        _ => return None,
    })
}

fn is_among(value: &Term, mut known: Vec<Known>) -> Result<Term> {
    let key = match value.lane() {
        Lane::F32 | Lane::F64 => value.normalised().reinterpreted(),
        Lane::Bool => value.to(Lane::I32),
        _ => value.clone(),
    };
    known.sort();
    known.dedup();
    let dtype = key.lane().dtype().expect("no type has 256 bits");
    let mut table = Table { dtype, values: Vec::new(), offsets: vec![0] };
    for item in known {
        match item {
            Known::Integer(value) => {
                table.values.extend(&value.to_le_bytes()[..key.lane().width()])
            }
            Known::Text(bytes) => table.values.extend(bytes),
        }
        crate::column::check_size(table.values.len(), "string bytes")?;
        table.offsets.push(table.values.len() as i32);
    }
    let table = Arc::new(table);
    let nearest = key.search(&table) - Term::constant(Lane::I32, 1);
    Ok(nearest.index_into(&table).equals(&key))
}
