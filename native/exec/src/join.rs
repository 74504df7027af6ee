//! How two queries are joined.

use crate::expr::Expr;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Left,
    Right,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum JoinKind {
    Inner,
    Left,
    Right,
    Full,
    Semi,
    Anti,
    NullAwareAnti,
    /// With the name of its column.
    Exists(String),
}

#[derive(Clone, Debug)]
pub(crate) enum JoinKey {
    On(Expr, Expr),
    Using(String),
}

/// For [`crate::Query::join`]: a kind, keys, and perhaps a condition. Without keys, each row matches
/// all the other side's. As in a group-by, all NaNs are one key, and so are the two zeros.
#[derive(Clone, Debug)]
pub struct Join {
    pub(crate) kind: JoinKind,
    pub(crate) keys: Vec<JoinKey>,
    pub(crate) condition: Option<Expr>,
    pub(crate) nulls_equal: bool,
    pub(crate) built: Option<Side>,
}

impl Join {
    pub(crate) fn of(kind: JoinKind) -> Self {
        Self { kind, keys: Vec::new(), condition: None, nulls_equal: false, built: None }
    }

    /// Each pair of rows that match.
    pub fn inner() -> Self {
        Self::of(JoinKind::Inner)
    }

    /// Those, and each left row that has no match, beside nulls.
    pub fn left() -> Self {
        Self::of(JoinKind::Left)
    }

    pub fn right() -> Self {
        Self::of(JoinKind::Right)
    }

    pub fn full() -> Self {
        Self::of(JoinKind::Full)
    }

    /// The left rows that have a match.
    pub fn semi() -> Self {
        Self::of(JoinKind::Semi)
    }

    /// The left rows that have none.
    pub fn anti() -> Self {
        Self::of(JoinKind::Anti)
    }

    /// SQL's `NOT IN`, in which a null on either side may be equal to anything. It takes one key.
    pub fn null_aware_anti() -> Self {
        Self::of(JoinKind::NullAwareAnti)
    }

    /// Each left row, and a BOOL8 column of this name that says whether it has a match.
    pub fn exists(name: &str) -> Self {
        Self::of(JoinKind::Exists(name.into()))
    }

    /// Adds a key: a value of the left rows that must equal one of the right's.
    pub fn on(mut self, left: Expr, right: Expr) -> Self {
        self.keys.push(JoinKey::On(left, right));
        self
    }

    /// Adds a key that has this name on both sides. The result has it once.
    pub fn using(mut self, name: &str) -> Self {
        self.keys.push(JoinKey::Using(name.into()));
        self
    }

    /// Rows with equal keys match only if this is true too. It may read both sides.
    pub fn matching(mut self, condition: Expr) -> Self {
        self.condition = Some(match self.condition {
            Some(earlier) => Expr::call("and", [earlier, condition]),
            None => condition,
        });
        self
    }

    /// A null key then matches another.
    pub fn nulls_equal(self) -> Self {
        Self { nulls_equal: true, ..self }
    }

    /// The side to hold in a table, in place of the one that is estimated to be smaller.
    pub fn building(self, side: Side) -> Self {
        Self { built: Some(side), ..self }
    }
}
