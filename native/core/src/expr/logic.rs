//! Comparisons, logic in three values, and choosing among values.

use std::sync::Arc;

use super::decimal::Digits;
use super::node::{Expr, Value};
use super::op::Lane;
use super::rules::Rules;
use super::term::{Source, Table, Term};
use super::types::{MAX_PRECISION, Type};
use crate::dtype::{DType, Family};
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

    /// Of two valid values of one type that has no list. Structs compare by their first fields that
    /// differ, with null as the least value.
    fn of_values(self, a: &Expr, b: &Expr) -> Term {
        if let (Value::Flat(a), Value::Flat(b)) = (a.value(), b.value()) {
            return self.of_keys(a, b);
        }
        let sign = sign_of_difference(a, b);
        self.of(&sign, &sign.like(0))
    }
}

fn sign_of_difference(a: &Expr, b: &Expr) -> Term {
    let number = |holds: &Term| holds.to(Lane::I32);
    let (Value::Fields(a), Value::Fields(b)) = (a.value(), b.value()) else {
        let is_less = |a: &Expr, b: &Expr| number(&Comparison::Less.of_keys(a.term(), b.term()));
        return is_less(b, a) - is_less(a, b);
    };
    a.iter().zip(b.iter()).fold(Term::constant(Lane::I32, 0), |earlier, (a, b)| {
        let of_nulls = number(a.valid()) - number(b.valid());
        let own = (a.valid() & b.valid()).select(&sign_of_difference(a, b), &of_nulls);
        earlier.is_zero().select(&own, &earlier)
    })
}

impl Expr {
    pub fn compare(&self, comparison: Comparison, other: &Self, rules: &Rules) -> Result<Self> {
        Self::call(
            ["=", "<>", "<", "<=", ">", ">="][comparison as usize],
            &[self, other],
            |of, name| {
                let is_ordering = !matches!(comparison, Comparison::Equal | Comparison::NotEqual);
                let [a, b] = comparable(of, is_ordering, rules, name)?;
                Ok(Self::strict(Type::BOOLEAN, comparison.of_values(&a, &b), &[&a, &b]))
            },
        )
    }

    /// `<=>`: never null, and true of two nulls.
    pub fn is_same(&self, other: &Self, rules: &Rules) -> Result<Self> {
        Self::call("<=>", &[self, other], |of, name| {
            let [a, b] = comparable(of, false, rules, name)?;
            let equal = Comparison::Equal.of_values(&a, &b);
            let same = (a.valid() & b.valid()).select(&equal, &!(a.valid() | b.valid()));
            Ok(Self::of_term(Type::BOOLEAN, same).after(b.error()).after(a.error()))
        })
    }

    /// `IN`: null if the value is, or if it is not found and the list has a null.
    pub fn is_in(&self, list: &[Self], rules: &Rules) -> Result<Self> {
        let arguments: Vec<_> = [self].into_iter().chain(list).collect();
        Self::call("in", &arguments, |of, name| {
            let common = ordered(of, rules, name)?;
            let (value, items): (_, Vec<_>) =
                (&common[0], of.iter().zip(&common).skip(1).collect());
            let mut found = Self::of_term(Type::BOOLEAN, Term::boolean(false));
            // An item that may fail is computed only if none before it is found.
            for run in items.split_inclusive(|(item, _)| item.error().as_constant().is_none()) {
                let known: Vec<_> =
                    run.iter().map(|(item, _)| known_value(item, value.ty())).collect();
                let searches = known.iter().flatten().count() > MOST_COMPARED;
                let is_compared: Vec<_> =
                    known.iter().map(|of| !searches || of.is_none()).collect();
                if searches {
                    let is_among = is_among(value.term(), known.into_iter().flatten().collect())?;
                    found = decided_by(true, &found, &value.map(Type::BOOLEAN, is_among));
                }
                for ((_, item), _) in
                    run.iter().zip(is_compared).filter(|(_, is_compared)| *is_compared)
                {
                    let equal = Comparison::Equal.of_values(value, item);
                    found = decided_by(
                        true,
                        &found,
                        &Self::strict(Type::BOOLEAN, equal, &[value, item]),
                    );
                }
            }
            Ok(found)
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
            let values = ordered(at_least_one(of, name)?, rules, name)?;
            values[1..].iter().try_fold(values[0].clone(), |best, next| {
                let wins = next.valid() & (!best.valid() | beats.of_values(next, &best));
                let result =
                    Self::choose(&wins, next, &best)?.valid_where(best.valid() | next.valid());
                Ok(result.with_error(next.error().clone()).after(best.error()))
            })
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

/// As one type, which has an order.
fn ordered(of: &[Expr], rules: &Rules, name: &Arc<str>) -> Result<Vec<Expr>> {
    fn has_list(ty: &Type) -> bool {
        ty.dtype() == DType::LIST || ty.fields().iter().any(|field| has_list(&field.ty))
    }
    let common = Expr::unified(of, rules, name)?;
    if has_list(common[0].ty()) {
        Err(Expr::mismatch(name, of, "values without lists"))
    } else {
        Ok(common)
    }
}

/// Two values of one type. As in Spark, decimals that 38 digits cannot both hold lose some of their
/// fraction, unless it is to order an integer and a literal.
fn comparable(of: &[Expr], is_ordering: bool, rules: &Rules, name: &Arc<str>) -> Result<[Expr; 2]> {
    let is_decimal = |of: &Expr| of.ty().family() == Family::Decimal;
    let (Some(x), Some(y), true) =
        (Digits::of(&of[0]), Digits::of(&of[1]), of.iter().any(is_decimal))
    else {
        return Ok(ordered(of, rules, name)?.try_into().expect("there are two"));
    };
    let (whole, scale) = (x.whole_digits().max(y.whole_digits()), x.scale.max(y.scale));
    let is_exact = |[a, b]: [&Expr; 2]| is_ordering && !is_decimal(a) && b.as_integer().is_some();
    if whole + scale > MAX_PRECISION && (is_exact([&of[0], &of[1]]) || is_exact([&of[1], &of[0]])) {
        // No type holds both, but their order is that of their difference and zero.
        let difference = x.sum(&y, true).term;
        let sign = difference.max(&difference.like(-1)).min(&difference.like(1)).to(Lane::I32);
        return Ok([
            of[0].map(Type::INT, sign),
            of[1].map(Type::INT, Term::constant(Lane::I32, 0)),
        ]);
    }
    if of[0].ty() == of[1].ty() {
        return Ok([of[0].clone(), of[1].clone()]);
    }
    let scale = scale.min(MAX_PRECISION - whole);
    let ty = Type::decimal(whole + scale, scale)?;
    Ok([(x, &of[0]), (y, &of[1])]
        .map(|(digits, of)| digits.result(ty.clone(), &[of], rules.mode, name)))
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

/// The value of a literal as a type that it widens to, unless that takes rounding or a time zone.
fn known_value(item: &Expr, ty: &Type) -> Option<Known> {
    let (Value::Flat(term), true) = (item.value(), item.is_certain()) else { return None };
    let scales = [item.ty(), ty].map(|of| of.dtype().scale());
    let float = match (term.source()?, term.lane()) {
        (Source::Table(table), Lane::Text) if table.offsets.len() == 2 => {
            return Some(Known::Text(table.values.clone()));
        }
        (&Source::Bits(bits), Lane::F32) => f32::from_bits(bits as u32).into(),
        (&Source::Bits(bits), Lane::F64) => f64::from_bits(bits as u64),
        (&Source::Bits(whole), _) if *ty == Type::FLOAT => (whole as f32).into(),
        (Source::Bits(digits), _) if *ty == Type::DOUBLE => {
            format!("{digits}e{}", scales[0]).parse().ok()?
        }
        (Source::Bits(digits), _) if ty.is_number() || ty == item.ty() => {
            let zeros = u32::try_from(scales[0] - scales[1]).ok()?;
            return digits.checked_mul(10_i128.pow(zeros)).map(Known::Integer);
        }
        _ => return None,
    };
    Some(Known::Integer(match (*ty == Type::FLOAT, float.is_nan()) {
        (true, true) => 0x7FC0_0000,
        (true, false) => ((float as f32 + 0.0).to_bits() as i32).into(),
        (false, true) => 0x7FF8 << 48,
        (false, false) => ((float + 0.0).to_bits() as i64).into(),
    }))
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
