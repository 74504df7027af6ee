//! How two queries are joined.

use warpfold_core::Result;

use super::expr::read_expr;
use super::item::{Item, unknown};
use crate::join::{Join, JoinKind, Side};

/// After the kind: the side to build or null, whether nulls are equal, a condition or null, and keys.
pub(super) fn read_join(kind: &Item, parts: &[Item]) -> Result<Join> {
    let [built, nulls_equal, condition, keys @ ..] = parts else {
        return Err(unknown("step", "join", parts));
    };
    let given = |item: &Item| *item != Item::Null;
    let join = Join {
        built: given(built).then(|| read_side(built)).transpose()?,
        nulls_equal: nulls_equal.flag()?,
        condition: given(condition).then(|| read_expr(condition)).transpose()?,
        ..Join::of(read_kind(kind)?)
    };
    keys.iter().try_fold(join, |join, key| match key.named()? {
        ("on", [left, right]) => Ok(join.on(read_expr(left)?, read_expr(right)?)),
        ("using", [name]) => Ok(join.using(name.text()?)),
        (name, rest) => Err(unknown("key", name, rest)),
    })
}

fn read_kind(item: &Item) -> Result<JoinKind> {
    Ok(match item.named()? {
        ("inner", []) => JoinKind::Inner,
        ("left", []) => JoinKind::Left,
        ("right", []) => JoinKind::Right,
        ("full", []) => JoinKind::Full,
        ("semi", []) => JoinKind::Semi,
        ("anti", []) => JoinKind::Anti,
        ("null_aware_anti", []) => JoinKind::NullAwareAnti,
        ("exists", [name]) => JoinKind::Exists(name.text()?.into()),
        (name, rest) => return Err(unknown("join", name, rest)),
    })
}

fn read_side(item: &Item) -> Result<Side> {
    match item.text()? {
        "left" => Ok(Side::Left),
        "right" => Ok(Side::Right),
        name => Err(unknown("side", name, &[])),
    }
}
