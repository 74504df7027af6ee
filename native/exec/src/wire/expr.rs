//! Expressions.

use warpfold_core::expr::Mode;
use warpfold_core::{Result, invalid};

use super::item::{Item, unknown};
use super::types::read_type;
use crate::expr::{Expr, Frame, Kind, Literal, Scalar};

/// It keeps its own stack, since a JVM's thread has little.
pub fn read_expr(root: &Item) -> Result<Expr> {
    let mut open = vec![(read_kind(root)?, Vec::new())];
    loop {
        let ((kind, unread), arguments) = open.pop().expect("the root ends the loop");
        if let [next, rest @ ..] = unread {
            open.extend([((kind, rest), arguments), (read_kind(next)?, Vec::new())]);
            continue;
        }
        let expr = Expr::new(kind, arguments);
        match open.last_mut() {
            Some((_, siblings)) => siblings.push(expr),
            None => return Ok(expr),
        }
    }
}

/// With its arguments.
fn read_kind(item: &Item) -> Result<(Kind, &[Item])> {
    let one = std::slice::from_ref;
    Ok(match item.named()? {
        ("column", [name]) => (Kind::Column(name.text()?.into()), &[]),
        ("literal", [ty, value]) => {
            (Kind::Literal(Literal { ty: read_type(ty, 0)?, scalar: read_scalar(value)? }), &[])
        }
        ("call", [name, arguments @ ..]) => (Kind::Call(name.text()?.into()), arguments),
        ("cast", [ty, value]) => (Kind::Cast(read_type(ty, 0)?), one(value)),
        ("declared", [ty, mode, value]) => {
            (Kind::Declared(read_type(ty, 0)?, read_mode(mode)?), one(value))
        }
        ("alias", [name, value]) => (Kind::Alias(name.text()?.into()), one(value)),
        ("ordered", [descending, nulls_first, value]) => {
            let (descending, nulls_first) = (descending.flag()?, nulls_first.flag()?);
            (Kind::Ordered { descending, nulls_first }, one(value))
        }
        ("over", [keys, frame, arguments @ ..]) if keys.number::<usize>()? < arguments.len() => {
            (Kind::Over { keys: keys.number()?, frame: read_frame(frame)? }, arguments)
        }
        (name, rest) => return Err(unknown("expression", name, rest)),
    })
}

fn read_mode(item: &Item) -> Result<Mode> {
    match item.text()? {
        "ansi" => Ok(Mode::Ansi),
        "legacy" => Ok(Mode::Legacy),
        "try" => Ok(Mode::Try),
        name => Err(unknown("mode", name, &[])),
    }
}

fn read_scalar(item: &Item) -> Result<Scalar> {
    Ok(match item {
        Item::Null => Scalar::Null,
        &Item::Integer(value) => Scalar::Integer(value),
        Item::Float(value) => Scalar::Float(value.to_bits()),
        Item::Bytes(bytes) => Scalar::Bytes(bytes.clone()),
        Item::List(_) => return Err(invalid!("a list cannot be a literal")),
    })
}

fn read_frame(item: &Item) -> Result<Option<Frame>> {
    if *item == Item::Null {
        return Ok(None);
    }
    let bound = |of: &Item| (*of != Item::Null).then(|| of.number()).transpose();
    match item.named()? {
        (name @ ("rows" | "range"), [start, end]) => {
            Ok(Some(Frame { is_range: name == "range", start: bound(start)?, end: bound(end)? }))
        }
        (name, rest) => Err(unknown("frame", name, rest)),
    }
}
