//! Spark's hashes, and its Bloom filters.

use std::sync::Arc;

use super::node::{Expr, Value};
use super::op::{Lane, Op};
use super::term::{Table, Term};
use super::types::{LONG_PRECISION, Type};
use crate::dtype::{DType, Family};
use crate::error::Result;
use crate::{invalid, unsupported};

/// Spark's own filters have under 40.
const MOST_BLOOM_HASHES: i32 = 256;

impl Expr {
    /// Spark's `hash`, whose seed is 42: an int that is never null.
    pub fn murmur3(values: &[Self], seed: i32) -> Result<Self> {
        Self::hash("hash", Op::Murmur3, values, Self::integer(seed.into(), &Type::INT)?)
    }

    pub fn xxhash64(values: &[Self], seed: i64) -> Result<Self> {
        Self::hash("xxhash64", Op::XxHash64, values, Self::integer(seed.into(), &Type::LONG)?)
    }

    fn hash(name: &str, op: Op, values: &[Self], seed: Self) -> Result<Self> {
        Self::call(name, &values.iter().collect::<Vec<_>>(), |of, _| {
            let hash =
                of.iter().try_fold(seed.term().clone(), |hash, value| mixed(op, hash, value))?;
            let result = seed.map(seed.ty().clone(), hash);
            Ok(of.iter().rev().fold(result, |result, value| result.after(value.error())))
        })
    }

    /// Whether a long may be in a filter that Spark has serialised, in its first or second version.
    pub fn might_be_in(&self, filter: &[u8]) -> Result<Self> {
        Self::call("might_contain", &[self], |of, name| {
            if *self.ty() != Type::LONG {
                return Err(Self::mismatch(name, of, "INT64"));
            }
            let refusal = || invalid!("{} bytes are not a Bloom filter of Spark's", filter.len());
            Ok(self.map(Type::BOOLEAN, Bloom::read(filter).ok_or_else(refusal)?.has(self.term())))
        })
    }
}

/// A null changes nothing.
fn mixed(op: Op, hash: Term, value: &Expr) -> Result<Term> {
    let next = match value.value() {
        Value::Fields(fields) => {
            fields.iter().try_fold(hash.clone(), |hash, of| mixed(op, hash, of))?
        }
        Value::List(_) => return Err(unsupported!("a list cannot be hashed")),
        Value::Flat(term) => {
            let hashed = match (value.ty().family(), value.ty().digits()) {
                (Family::Bool, _) => term.to(Lane::I32),
                (Family::Float, _) => term.normalised().reinterpreted(),
                (Family::Decimal, Some((..=LONG_PRECISION, _))) => term.to(Lane::I64),
                (Family::Decimal, _) => term.to(Lane::I128),
                _ => term.clone(),
            };
            Term::new(op, hash.lane(), &[&hashed, &hash])
        }
    };
    Ok(value.valid().select(&next, &hash))
}

struct Bloom {
    is_first_version: bool,
    hashes: i32,
    seed: i32,
    bits: i128,
    words: Arc<Table>,
}

impl Bloom {
    /// Big-endian ints of the version, the hashes, in the second version the seed, and the words.
    fn read(mut bytes: &[u8]) -> Option<Self> {
        let mut next =
            || bytes.split_off(..4).and_then(|int| int.try_into().ok()).map(i32::from_be_bytes);
        let is_first_version = next().filter(|version| matches!(version, 1 | 2))? == 1;
        let hashes = next().filter(|count| (1..=MOST_BLOOM_HASHES).contains(count))?;
        let seed = if is_first_version { 0 } else { next()? };
        let count = usize::try_from(next()?).ok().filter(|&count| count > 0)?;
        let (words, []) = bytes.as_chunks::<8>() else { return None };
        let values =
            words.iter().flat_map(|&word| u64::from_be_bytes(word).to_le_bytes()).collect();
        let table = Arc::new(Table { dtype: DType::INT64, values, offsets: Vec::new() });
        (words.len() == count).then_some(Self {
            is_first_version,
            hashes,
            seed,
            bits: 64 * count as i128,
            words: table,
        })
    }

    fn has(&self, value: &Term) -> Term {
        let murmur = |seed: &Term| Term::new(Op::Murmur3, Lane::I32, &[value, seed]);
        let first = murmur(&Term::literal(Lane::I32, self.seed.into()));
        let (mut hash, step) = match (self.is_first_version, murmur(&first)) {
            (true, second) => (first, second),
            (false, second) => {
                (first.to(Lane::I64) * value.like(i32::MAX.into()), second.to(Lane::I64))
            }
        };
        let (bits, mut found) = (Term::literal(Lane::I64, self.bits), Term::boolean(true));
        for _ in 0..self.hashes {
            hash = hash + &step;
            let bit = hash.is_negative().select(&!&hash, &hash).to(Lane::I64) % &bits;
            let word = (&bit >> Term::constant(Lane::I32, 6)).to(Lane::I32).index_into(&self.words);
            let is_set = !((&word >> bit.to(Lane::I32)) & word.like(1)).is_zero();
            found = found.branch(&is_set, &Term::boolean(false));
        }
        found
    }
}
