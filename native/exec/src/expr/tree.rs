//! What an expression is made of.

use std::fmt;
use std::sync::Arc;

use warpfold_core::expr::{MAX_EXPR_DEPTH, MAX_EXPR_NODES, Mode, Type};
use warpfold_core::{Result, invalid};

use super::literal::{Literal, Scalar};
use crate::schema::type_name;

/// From and to distances from the current row, both included. `None` is the partition's end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Frame {
    /// Whether they are between order values, and not rows.
    pub is_range: bool,
    pub start: Option<i64>,
    pub end: Option<i64>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Column(String),
    Literal(Literal),
    /// A function, an aggregate or a window function.
    Call(String),
    Cast(Type),
    /// Its one argument, a call or a cast, in this mode. Another engine has said what type it has.
    Declared(Type, Mode),
    Alias(String),
    Ordered {
        descending: bool,
        nulls_first: bool,
    },
    /// Its arguments are the function, this many keys, and the order.
    Over {
        keys: usize,
        frame: Option<Frame>,
    },
    /// Stands for one that is past the limits, so that no walk goes too deep.
    TooLarge,
}

/// An immutable expression, which is cheap to clone.
#[derive(Clone, PartialEq, Eq)]
pub struct Expr(Arc<Node>);

#[derive(PartialEq, Eq)]
struct Node {
    nodes: usize,
    depth: usize,
    kind: Kind,
    arguments: Vec<Expr>,
}

impl Expr {
    pub(crate) fn new(kind: Kind, arguments: Vec<Self>) -> Self {
        let nodes = arguments.iter().fold(1_usize, |sum, of| sum.saturating_add(of.0.nodes));
        let depth = 1 + arguments.iter().map(|of| of.0.depth).max().unwrap_or(0);
        Self(Arc::new(match nodes > MAX_EXPR_NODES || depth > MAX_EXPR_DEPTH {
            true => Node { nodes, depth, kind: Kind::TooLarge, arguments: Vec::new() },
            false => Node { nodes, depth, kind, arguments },
        }))
    }

    /// Any function by its name, as it prints.
    pub fn call(name: &str, arguments: impl IntoIterator<Item = Self>) -> Self {
        Self::new(Kind::Call(name.into()), arguments.into_iter().collect())
    }

    pub(crate) fn kind(&self) -> &Kind {
        &self.0.kind
    }

    pub(crate) fn arguments(&self) -> &[Self] {
        &self.0.arguments
    }

    pub(crate) fn check_size(&self) -> Result<()> {
        match &*self.0 {
            Node { nodes, depth, kind: Kind::TooLarge, .. } => Err(invalid!(
                "an expression has {nodes} nodes and is {depth} deep; the limits are \
                 {MAX_EXPR_NODES} and {MAX_EXPR_DEPTH}"
            )),
            _ => Ok(()),
        }
    }

    /// What its column is called.
    pub(crate) fn name(&self) -> String {
        match self.kind() {
            Kind::Column(name) | Kind::Alias(name) => name.clone(),
            _ => self.to_string(),
        }
    }

    /// Itself without its direction, whether that descends, and whether nulls come first.
    pub(crate) fn direction(&self) -> (&Self, bool, bool) {
        match *self.kind() {
            Kind::Ordered { descending, nulls_first } => {
                (&self.arguments()[0], descending, nulls_first)
            }
            _ => (self, false, true),
        }
    }

    /// A parameter that must be a literal, which `read` accepts.
    pub(crate) fn parameter<T>(
        &self,
        at: usize,
        wanted: &str,
        read: impl FnOnce(&Literal) -> Option<T>,
    ) -> Result<T> {
        let literal = match self.arguments().get(at).map(Self::kind) {
            Some(Kind::Literal(literal)) => read(literal),
            _ => None,
        };
        literal.ok_or_else(|| invalid!("argument {} of {self} must be a literal {wanted}", at + 1))
    }

    pub(crate) fn int_parameter(&self, at: usize) -> Result<i32> {
        self.parameter(at, "INT32", |literal| match literal.scalar {
            Scalar::Integer(value) if literal.ty.is_signed_integer() => value.try_into().ok(),
            _ => None,
        })
    }

    /// `None` for a null.
    pub(crate) fn bytes_parameter(&self, at: usize) -> Result<Option<Vec<u8>>> {
        self.parameter(at, "BINARY", |literal| match &literal.scalar {
            Scalar::Bytes(bytes) => Some(Some(bytes.clone())),
            Scalar::Null => Some(None),
            _ => None,
        })
    }

    pub(crate) fn text_parameter(&self, at: usize) -> Result<String> {
        self.parameter(at, "STRING", |literal| match &literal.scalar {
            Scalar::Bytes(bytes) => String::from_utf8(bytes.clone()).ok(),
            _ => None,
        })
    }
}

/// The text of an expression, between and around its arguments.
enum Piece<'a> {
    Text(String),
    Argument(&'a Expr),
}

fn pieces(expr: &Expr) -> Vec<Piece<'_>> {
    fn listed<'a>(before: &str, of: &'a [Expr], between: &str, after: &str) -> Vec<Piece<'a>> {
        let separated = of.iter().flat_map(|of| [Piece::Text(between.into()), Piece::Argument(of)]);
        let [before, after] = [before, after].map(|text| [Piece::Text(text.into())]);
        before.into_iter().chain(separated.skip(1)).chain(after).collect()
    }
    let of = expr.arguments();
    match expr.kind() {
        Kind::Column(name) | Kind::Alias(name) => vec![Piece::Text(name.clone())],
        Kind::Literal(literal) => vec![Piece::Text(literal.to_string())],
        Kind::Call(name) if of.len() == 2 && !name.starts_with(char::is_alphabetic) => {
            listed("(", of, &format!(" {name} "), ")")
        }
        Kind::Call(name) => listed(&format!("{name}("), of, ", ", ")"),
        Kind::Cast(ty) => listed("cast(", of, "", &format!(" as {})", type_name(ty))),
        Kind::Declared(..) => listed("", of, "", ""),
        &Kind::Ordered { descending, nulls_first } => {
            let after = match (descending, nulls_first) {
                (false, true) => "",
                (false, false) => " nulls last",
                (true, true) => " desc nulls first",
                (true, false) => " desc",
            };
            listed("", of, "", after)
        }
        &Kind::Over { keys, frame } => {
            let (mut all, mut gap) = (listed("", &of[..1], "", " over ("), "");
            for (words, part) in [("partition", &of[1..=keys]), ("order", &of[1 + keys..])] {
                if !part.is_empty() {
                    all.extend(listed(&format!("{gap}{words} by "), part, ", ", ""));
                    gap = " ";
                }
            }
            let frame = frame.map(|Frame { is_range, start, end }| {
                let [start, end] =
                    [start, end].map(|at| at.map_or("unbounded".into(), |at| at.to_string()));
                format!("{gap}{} {start} to {end}", if is_range { "range" } else { "rows" })
            });
            all.push(Piece::Text(frame.unwrap_or_default() + ")"));
            all
        }
        Kind::TooLarge => vec![Piece::Text("...".into())],
    }
}

impl fmt::Display for Expr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut stack = vec![Piece::Argument(self)];
        while let Some(piece) = stack.pop() {
            match piece {
                Piece::Text(text) => f.write_str(&text)?,
                Piece::Argument(expr) => stack.extend(pieces(expr).into_iter().rev()),
            }
        }
        Ok(())
    }
}

impl fmt::Debug for Expr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
