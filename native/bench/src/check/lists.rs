//! The expected lists of COLLECT_LIST, by a hash that depends on the order of the elements.

use anyhow::{Context, ensure};
use warpfold::DType;

use super::column::ExpectedColumn;
use super::groups::Groups;
use crate::data::{Values, mix};

/// The value of a polynomial whose coefficients are the mixed elements, and the base to the power
/// of their number.
type Hash = (u64, u64);

const EMPTY: Hash = (0, 1);

fn hash(element: i64) -> Hash {
    const BASE: u64 = 0x2545_F491_4F6C_DD1D;
    (mix(element.cast_unsigned()), BASE)
}

fn joined(front: Hash, back: Hash) -> Hash {
    (front.0.wrapping_mul(back.1).wrapping_add(back.0), front.1.wrapping_mul(back.1))
}

/// Of INT64 values.
pub fn collected(groups: &Groups, values: Values) -> ExpectedColumn {
    let hashes = groups.fold(EMPTY, |row| hash(values.unscaled(row)), joined);
    let judge = move |group: usize, bytes: Option<&[u8]>| {
        let elements = bytes.context("got null, not a list")?.as_chunks().0.iter();
        let got = elements.map(|&bytes| hash(i64::from_ne_bytes(bytes))).fold(EMPTY, joined);
        ensure!(got == hashes[group], "the list has other elements, or another order");
        Ok(())
    };
    ExpectedColumn { dtype: DType::LIST, judge: Box::new(judge) }
}
