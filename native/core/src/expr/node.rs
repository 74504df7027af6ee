//! What an expression is made of, and how functions build on their arguments.

use std::fmt;
use std::sync::Arc;

use super::digits::integer_range;
use super::op::{Lane, Op};
use super::rules::Mode;
use super::term::{Failure, Source, Term};
use super::types::{Field, Type};
use crate::column::{Column, check_size};
use crate::dtype::{DType, Family};
use crate::error::{Error, Result};
use crate::{invalid, unsupported};

pub const MAX_EXPR_NODES: usize = 100_000;
pub const MAX_EXPR_DEPTH: usize = 1_000;
/// A message quotes no more characters of an expression.
const MOST_QUOTED: usize = 120;

#[derive(Clone, Debug)]
pub enum Value {
    Flat(Term),
    /// They have no errors of their own, and may be valid where the struct is null.
    Fields(Arc<[Expr]>),
    /// As in [`Source::Path`]. A list can only be passed on, or tested for null.
    List(Arc<[usize]>),
}

/// A typed value for each row of a table. It is immutable, and cheap to clone.
///
/// A function refuses arguments of the wrong types, and an expression past [`MAX_EXPR_NODES`] or
/// [`MAX_EXPR_DEPTH`]. An error in a row is raised only if the row's result depends on it.
#[derive(Clone, Debug)]
pub struct Expr {
    ty: Type,
    value: Value,
    valid: Term,
    error: Term,
    text: Arc<str>,
    nodes: usize,
    depth: usize,
}

impl Expr {
    /// Column `index` of the table, whose values must be of this type: a decimal with too many
    /// digits is an error in its row. Messages show the name.
    pub fn column(index: usize, name: &str, ty: &Type) -> Self {
        let column = Self::at(&[index], ty).named(name);
        let error = column.too_many_digits(&column.text);
        column.with_error(error)
    }

    /// Column `index` of this table, as [`Type::of`] it.
    pub fn stored(table: &[Column], index: usize) -> Self {
        Self::at(&[index], &Type::of(&table[index])).named(&format!("column {index}"))
    }

    fn too_many_digits(&self, name: &Arc<str>) -> Term {
        let checked = match (&self.value, self.ty.digits()) {
            (Value::Fields(fields), _) => fields.iter().fold(self.clone(), |whole, field| {
                let own = field.too_many_digits(name);
                whole.after(&self.valid.select(&own, &own.like(0)))
            }),
            (Value::Flat(term), Some((precision, _)))
                if self.ty != Type::of_dtype(self.ty.dtype()) =>
            {
                let (most, problem) =
                    (10_i128.pow(precision as u32) - 1, format!("does not fit {}", self.ty));
                let failure = Failure { class: "", subject: Arc::clone(name), problem };
                self.clone().fail_where(&term.is_outside((-most, most)), failure)
            }
            _ => self.clone(),
        };
        checked.error
    }

    fn at(path: &[usize], ty: &Type) -> Self {
        let read = |op, lane| Term::reading(Source::Path(path.into(), ty.dtype()), op, lane, &[]);
        let field = |(at, field): (usize, &Field)| Self::at(&[path, &[at]].concat(), &field.ty);
        let value = match ty.lane() {
            Some(lane) => Value::Flat(read(Op::Value, lane)),
            None if ty.dtype() == DType::LIST => Value::List(path.into()),
            None => Value::Fields(ty.fields().iter().enumerate().map(field).collect()),
        };
        Self::of(ty.clone(), value).valid_where(read(Op::Valid, Lane::Bool))
    }

    pub(super) fn of(ty: Type, value: Value) -> Self {
        let (valid, error) = (Term::boolean(true), Term::constant(Lane::I32, 0));
        Self { ty, value, valid, error, text: "?".into(), nodes: 1, depth: 1 }
    }

    /// Never null. The term is of the type's lane.
    pub fn of_term(ty: Type, term: Term) -> Self {
        assert_eq!(ty.lane(), Some(term.lane()), "a term does not suit {ty}");
        Self::of(ty, Value::Flat(term))
    }

    /// A literal of any type that is stored as an integer: a decimal's digits, a date's days.
    pub fn integer(value: i128, ty: &Type) -> Result<Self> {
        let range = match (ty.family(), ty.digits(), ty.dtype().element()) {
            (Family::Bool, ..) => (0, 1),
            (Family::Float, ..) | (_, _, None) => {
                return Err(invalid!("{ty} is not stored as an integer"));
            }
            (Family::Decimal, Some((precision, _)), Some(element))
                if *ty != Type::of_dtype(ty.dtype()) =>
            {
                let most = integer_range(element).1.min(10_i128.pow(precision as u32) - 1);
                (-most, most)
            }
            (.., Some(element)) => integer_range(element),
        };
        if !(range.0..=range.1).contains(&value) {
            return Err(invalid!("the literal {value} does not fit {ty}"));
        }
        let term = Term::literal(ty.lane().expect("it has an element"), value);
        Ok(Self::of_term(ty.clone(), term).named(&value.to_string()))
    }

    pub fn double(value: f64) -> Self {
        Self::of_term(Type::DOUBLE, Term::double(value)).named(&format!("{value:?}"))
    }

    pub fn float(value: f32) -> Self {
        let term = Term::reading(Source::Bits(value.to_bits().into()), Op::Literal, Lane::F32, &[]);
        Self::of_term(Type::FLOAT, term).named(&format!("{value:?}"))
    }

    pub fn string(text: &str) -> Result<Self> {
        Ok(Self::binary(text.as_bytes())?.with_type(Type::STRING))
    }

    pub fn binary(bytes: &[u8]) -> Result<Self> {
        check_size(bytes.len(), "string bytes")?;
        let start = String::from_utf8_lossy(&bytes[..bytes.len().min(MOST_QUOTED)]);
        Ok(Self::of_term(Type::BINARY, Term::text(bytes)).named(&format!("{start:?}")))
    }

    pub fn null(ty: &Type) -> Result<Self> {
        let value = match ty.lane() {
            Some(lane) => Value::Flat(Term::constant(lane, 0)),
            None if ty.dtype() == DType::LIST => {
                return Err(unsupported!("a list cannot be a literal"));
            }
            None => Value::Fields(
                ty.fields().iter().map(|of| Self::null(&of.ty)).collect::<Result<_>>()?,
            ),
        };
        Ok(Self::of(ty.clone(), value).valid_where(Term::boolean(false)).named("NULL"))
    }

    pub fn make_struct(fields: &[(&str, Self)]) -> Result<Self> {
        let values: Vec<_> = fields.iter().map(|(_, value)| value).collect();
        Self::call("struct", &values, |values, _| {
            let field =
                |(name, value): &(&str, Self)| Field { name: (*name).into(), ty: value.ty.clone() };
            let ty = Type::of_fields(fields.iter().map(field).collect())?;
            let own =
                values.iter().map(|value| value.clone().with_error(Term::constant(Lane::I32, 0)));
            let result = Self::of(ty, Value::Fields(own.collect()));
            Ok(values.iter().rev().fold(result, |result, value| result.after(&value.error)))
        })
    }

    pub fn field(&self, name: &str) -> Result<Self> {
        Self::call(&format!("field {name:?} of "), &[self], |_, _| {
            let mut named = (0..).zip(self.ty.fields()).filter(|(_, field)| field.name == name);
            match (&self.value, named.next(), named.next()) {
                (Value::Fields(fields), Some((at, _)), None) => {
                    Ok(fields[at].clone().null_where(&!&self.valid).with_error(self.error.clone()))
                }
                _ => Err(invalid!("{} does not have just one field {name:?}", self.ty)),
            }
        })
    }

    pub fn ty(&self) -> &Type {
        &self.ty
    }

    pub fn value(&self) -> &Value {
        &self.value
    }

    /// # Panics
    /// For a list or a struct.
    pub fn term(&self) -> &Term {
        let Value::Flat(term) = &self.value else { panic!("{} has no term", self.ty) };
        term
    }

    pub fn valid(&self) -> &Term {
        &self.valid
    }

    /// `I32`: the first failure that computing it meets, or 0.
    pub fn error(&self) -> &Term {
        &self.error
    }

    /// What messages call it.
    pub fn named(mut self, text: &str) -> Self {
        let cut =
            text.char_indices().nth(MOST_QUOTED).map(|(end, _)| format!("{}...", &text[..end]));
        self.text = cut.as_deref().unwrap_or(text).into();
        self
    }

    /// Checks the limits, and then has `make` compute a function as one node. `make` is given the
    /// arguments and what to call the result, and may build on other functions.
    pub fn call(
        name: &str,
        arguments: &[&Self],
        make: impl FnOnce(&[Self], &Arc<str>) -> Result<Self>,
    ) -> Result<Self> {
        let nodes = 1 + arguments.iter().map(|of| of.nodes).sum::<usize>();
        let depth = 1 + arguments.iter().map(|of| of.depth).max().unwrap_or(0);
        if nodes > MAX_EXPR_NODES || depth > MAX_EXPR_DEPTH {
            return Err(invalid!(
                "an expression has {nodes} nodes and is {depth} deep; the limits are \
                 {MAX_EXPR_NODES} and {MAX_EXPR_DEPTH}"
            ));
        }
        let texts: Vec<_> = arguments.iter().take(MOST_QUOTED).map(|of| &*of.text).collect();
        let text = match texts[..] {
            [left, right] if !name.starts_with(char::is_alphabetic) => {
                format!("({left} {name} {right})")
            }
            _ => format!("{name}({})", texts.join(", ")),
        };
        let text = Self::of_term(Type::BOOLEAN, Term::boolean(true)).named(&text).text;
        let leaves: Vec<_> =
            arguments.iter().map(|&of| Self { nodes: 0, depth: 0, ..of.clone() }).collect();
        Ok(Self { text: Arc::clone(&text), nodes, depth, ..make(&leaves, &text)? })
    }

    /// The refusal of a call's argument types.
    pub fn mismatch(call: &str, arguments: &[Self], wanted: &str) -> Error {
        let types: Vec<_> = arguments.iter().take(8).map(|of| of.ty.to_string()).collect();
        unsupported!("{call} takes {wanted}, not {}", types.join(" and "))
    }

    /// A value that is null if any argument is. As in Spark, the arguments after a null are not
    /// computed, so they raise nothing.
    pub fn strict(ty: Type, term: Term, arguments: &[&Self]) -> Self {
        arguments.iter().rev().fold(Self::of_term(ty, term), |result, argument| {
            let later = argument.valid.select(&result.error, &result.error.like(0));
            result.null_where(&!&argument.valid).with_error(later).after(&argument.error)
        })
    }

    /// Another value, with the same nulls and errors.
    pub fn map(&self, ty: Type, term: Term) -> Self {
        Self { valid: self.valid.clone(), error: self.error.clone(), ..Self::of_term(ty, term) }
    }

    /// The same value as a type that is stored alike.
    pub fn with_type(&self, ty: Type) -> Self {
        assert_eq!(ty.lane(), self.ty.lane());
        Self { ty, ..self.clone() }
    }

    pub fn valid_where(self, valid: Term) -> Self {
        Self { valid, ..self }
    }

    pub fn null_where(self, condition: &Term) -> Self {
        Self { valid: &self.valid & !condition, ..self }
    }

    pub fn with_error(self, error: Term) -> Self {
        Self { error, ..self }
    }

    /// With an error that would be met before its own.
    pub fn after(self, earlier: &Term) -> Self {
        let error = match self.error.as_constant() {
            Some(0) => earlier.clone(),
            _ => earlier.is_zero().select(&self.error, earlier),
        };
        Self { error, ..self }
    }

    /// Raises the failure for each valid row where the condition holds.
    pub fn fail_where(self, condition: &Term, failure: Failure) -> Self {
        let number = Term::reading(Source::Failure(failure.into()), Op::Literal, Lane::I32, &[]);
        let (earlier, own) =
            (self.error.clone(), (&self.valid & condition).select(&number, &number.like(0)));
        self.with_error(own).after(&earlier)
    }

    /// Raises Spark's error of that class in ANSI mode, and gives null in the others.
    pub(super) fn refuse_where(
        self,
        condition: &Term,
        mode: Mode,
        class: &'static str,
        subject: &Arc<str>,
    ) -> Self {
        let problem = match class {
            _ if class.ends_with("BY_ZERO") => "divides by zero".into(),
            "CAST_INVALID_INPUT" => "is not finite".into(),
            _ => format!("does not fit {}", self.ty),
        };
        match mode {
            Mode::Ansi => {
                self.fail_where(condition, Failure { class, subject: subject.clone(), problem })
            }
            Mode::Legacy | Mode::Try => self.null_where(condition),
        }
    }

    /// As [`Self::refuse_where`], for a value that legacy mode keeps as it has wrapped.
    pub(super) fn wraps_where(
        self,
        condition: &Term,
        mode: Mode,
        class: &'static str,
        subject: &Arc<str>,
    ) -> Self {
        if mode == Mode::Legacy { self } else { self.refuse_where(condition, mode, class, subject) }
    }

    /// `then` where the condition holds, and only that side's error. Both have one type.
    pub fn choose(condition: &Term, then: &Self, otherwise: &Self) -> Result<Self> {
        let value = match (&then.value, &otherwise.value) {
            (Value::Flat(then), Value::Flat(otherwise)) => {
                Value::Flat(condition.branch(then, otherwise))
            }
            (Value::Fields(then), Value::Fields(otherwise)) => {
                let fields = then.iter().zip(otherwise.iter());
                Value::Fields(
                    fields.map(|(a, b)| Self::choose(condition, a, b)).collect::<Result<_>>()?,
                )
            }
            _ => return Err(unsupported!("an expression cannot choose between lists")),
        };
        let result = Self::of(then.ty.clone(), value);
        let (valid, error) = (
            condition.branch(&then.valid, &otherwise.valid),
            condition.branch(&then.error, &otherwise.error),
        );
        Ok(result.valid_where(valid).with_error(error))
    }

    /// The value of a literal that is stored as an integer.
    pub(super) fn as_integer(&self) -> Option<i128> {
        let Value::Flat(term) = &self.value else { return None };
        match term.source() {
            Some(&Source::Bits(bits)) if !term.lane().is_float() && self.is_certain() => Some(bits),
            _ => None,
        }
    }

    /// Whether it is known to have neither nulls nor errors.
    pub(super) fn is_certain(&self) -> bool {
        self.valid.as_constant() == Some(1) && self.error.as_constant() == Some(0)
    }
}

impl fmt::Display for Expr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}
