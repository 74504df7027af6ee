//! What a condition implies for the statistics of a file. The filter itself stays, so an implication
//! may be loose, but must hold for every row that passes.

use std::ops::Bound::{self, Excluded, Included, Unbounded};

use warpfold_core::expr::{MAX_PRECISION, Type};
use warpfold_parquet::{Filter, Literal as Stored};

use crate::expr::{Expr, Kind, Literal, Scalar};

/// Conditions that nest deeper, and longer lists, are not worth trying on each page.
const MOST_DEPTH: usize = 32;
const MOST_LISTED: usize = 256;

pub const ANYTHING: Filter = Filter::All(Vec::new());

/// Finds the slot and type of a column that is no more than a slot.
pub type Slots<'a> = dyn Fn(&str) -> Option<(usize, Type)> + 'a;

/// In terms of slots.
pub fn implied(condition: &Expr, slots: &Slots) -> Filter {
    implied_within(condition, slots, MOST_DEPTH).unwrap_or(ANYTHING)
}

fn implied_within(condition: &Expr, slots: &Slots, depth: usize) -> Option<Filter> {
    let (Kind::Call(name), depth) = (condition.kind(), depth.checked_sub(1)?) else { return None };
    let column = |of: &Expr| if let Kind::Column(name) = of.kind() { slots(name) } else { None };
    let compared = |value: &Expr, name: &str, other: &Expr| {
        let (Kind::Literal(literal), (slot, ty)) = (other.kind(), column(value)?) else {
            return None;
        };
        let (below, above) = neighbours(&ty, literal)?;
        let (lower, upper): (Bound<_>, Bound<_>) = match name {
            "=" => (Included(above), Included(below)),
            "<" => (Unbounded, Excluded(above)),
            "<=" => (Unbounded, Included(below)),
            ">" => (Excluded(below), Unbounded),
            ">=" => (Included(above), Unbounded),
            _ => return None,
        };
        Some(Filter::Within(slot, lower, upper))
    };
    let loosely = |of: &Expr| implied_within(of, slots, depth).unwrap_or(ANYTHING);
    match (name.as_str(), condition.arguments()) {
        ("and", both) => Some(Filter::All(both.iter().map(loosely).collect())),
        ("or", either) => Some(Filter::Any(either.iter().map(loosely).collect())),
        ("is_null", [value]) => Some(Filter::IsNull(column(value)?.0)),
        ("is_not_null", [value]) => Some(Filter::IsNotNull(column(value)?.0)),
        ("between", [value, least, most]) => {
            let bounds = [compared(value, ">=", least), compared(value, "<=", most)];
            Some(Filter::All(bounds.into_iter().flatten().collect()))
        }
        // A list is compared in the one type that holds it all, so its types must be alike.
        ("in", [value, list @ ..]) if list.len() <= MOST_LISTED && are_alike(list) => {
            list.iter().map(|of| compared(value, "=", of)).collect::<Option<_>>().map(Filter::Any)
        }
        (name, [a, b]) => compared(a, name, b).or_else(|| {
            let mirrored = [("=", "="), ("<", ">"), ("<=", ">="), (">", "<"), (">=", "<=")];
            compared(b, mirrored.iter().find(|pair| pair.0 == name)?.1, a)
        }),
        _ => None,
    }
}

fn are_alike(list: &[Expr]) -> bool {
    list.windows(2).all(|pair| match (pair[0].kind(), pair[1].kind()) {
        (Kind::Literal(a), Kind::Literal(b)) => a.ty == b.ty,
        _ => false,
    })
}

/// The greatest value of the type that is not above the literal, and the least that is not below.
/// `None` if comparing them converts the column's values, and may round those.
fn neighbours(ty: &Type, Literal { ty: own, scalar }: &Literal) -> Option<(Stored, Stored)> {
    let exact = match (scalar, ty.digits().zip(own.digits())) {
        (&Scalar::Integer(value), Some(((digits, scale), (own_digits, own_scale)))) => {
            if (digits - scale).max(own_digits - own_scale) + scale.max(own_scale) > MAX_PRECISION {
                return None;
            }
            let [up, down] =
                [scale - own_scale, own_scale - scale].map(|by| 10_i128.pow(by.max(0) as u32));
            let value = value.checked_mul(up)?;
            let below = value.div_euclid(down);
            let above = below + i128::from(value % down != 0);
            return Some((Stored::Integer(below), Stored::Integer(above)));
        }
        (&Scalar::Integer(value), _) if ty == own => Stored::Integer(value),
        (&Scalar::Integer(value), _) if *ty == Type::DOUBLE && own.is_signed_integer() => {
            Stored::Float(value as f64)
        }
        (&Scalar::Float(bits), _) if *ty == Type::DOUBLE || *ty == Type::FLOAT => {
            let value = f64::from_bits(bits);
            Stored::Float(if *own == Type::FLOAT { (value as f32).into() } else { value })
        }
        (Scalar::Bytes(bytes), _) if ty == own => Stored::Bytes(bytes.clone()),
        _ => return None,
    };
    Some((exact.clone(), exact))
}

/// The same in terms of the columns that a scan reads, which are the slots that are `needed`.
pub fn among(filter: &Filter, needed: &[bool]) -> Filter {
    let place = |&slot: &usize| {
        needed.get(slot)?.then(|| needed[..slot].iter().filter(|&&is_needed| is_needed).count())
    };
    let each = |filters: &[Filter]| filters.iter().map(|of| among(of, needed)).collect();
    match filter {
        Filter::All(filters) => Some(Filter::All(each(filters))),
        Filter::Any(filters) => Some(Filter::Any(each(filters))),
        Filter::IsNull(slot) => place(slot).map(Filter::IsNull),
        Filter::IsNotNull(slot) => place(slot).map(Filter::IsNotNull),
        Filter::Within(slot, lower, upper) => {
            place(slot).map(|at| Filter::Within(at, lower.clone(), upper.clone()))
        }
    }
    .unwrap_or(ANYTHING)
}
