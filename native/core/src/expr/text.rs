//! Spark's functions of strings. Those that count take bytes for the characters of a BINARY.

use super::node::Expr;
use super::op::{ANY_CHARACTER, ANY_TEXT, Lane, Op};
use super::term::{Source, Term};
use super::types::Type;
use crate::column::check_size;
use crate::dtype::DType;
use crate::error::Result;
use crate::invalid;

/// A pattern with more pieces of plain text than this is matched as a whole.
const MOST_PIECES: usize = 6;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Start,
    End,
    Both,
}

/// A `LIKE` pattern as [`Term::matches`] takes it. `escaped` gives the character that an escape and
/// whatever follows it stand for.
pub fn like_pattern(
    pattern: &str,
    escape: Option<char>,
    escaped: impl Fn(Option<char>) -> Result<char>,
) -> Result<Vec<u8>> {
    check_size(pattern.len(), "string bytes")?;
    let (mut compiled, mut characters) = (Vec::new(), pattern.chars());
    while let Some(character) = characters.next() {
        let plain = match character {
            _ if Some(character) == escape => escaped(characters.next())?,
            '_' | '%' => {
                // `%_` becomes `_%`, so that what follows a `%` is a byte to search for.
                let any_text = compiled.pop_if(|last| *last == ANY_TEXT);
                match character {
                    '_' => compiled.extend([ANY_CHARACTER].into_iter().chain(any_text)),
                    _ => compiled.push(ANY_TEXT),
                }
                continue;
            }
            _ => character,
        };
        compiled.extend(plain.encode_utf8(&mut [0; 4]).bytes());
    }
    Ok(compiled)
}

impl Term {
    pub fn starts_with(&self, start: &Self) -> Self {
        self.slice(&Self::constant(Lane::I32, 0), &start.size()).equals(start)
    }

    pub fn ends_with(&self, end: &Self) -> Self {
        self.slice(&(self.size() - end.size()), &self.size()).equals(end)
    }

    pub fn find(&self, wanted: &Self) -> Self {
        Self::new(Op::Find, Lane::I32, &[self, wanted])
    }

    pub fn characters(&self) -> Self {
        Self::new(Op::Characters, Lane::I32, &[self])
    }

    /// The characters from `start` up to `end`, both counted from 0.
    pub fn character_slice(&self, start: &Self, end: &Self) -> Self {
        let advance = |count| Self::new(Op::Advance, Lane::I32, &[self, count]);
        self.slice(&advance(start), &advance(end))
    }

    /// As [`Op::Like`], which plain pieces between wildcards do not need.
    pub fn matches(&self, pattern: &[u8]) -> Self {
        let pieces: Vec<_> = pattern.split(|&byte| byte == ANY_TEXT).collect();
        let [first, middle @ .., last] = &pieces[..] else {
            return match pattern.contains(&ANY_CHARACTER) {
                true => Self::new(Op::Like, Lane::Bool, &[self, &Self::text(pattern)]),
                false => self.equals(&Self::text(pattern)),
            };
        };
        if pattern.contains(&ANY_CHARACTER) || pieces.len() > MOST_PIECES {
            return Self::new(Op::Like, Lane::Bool, &[self, &Self::text(pattern)]);
        }
        let (mut rest, mut matched) = (self.clone(), Self::boolean(true));
        let mut require = |holds: Self| matched = matched.branch(&holds, &Self::boolean(false));
        if !first.is_empty() {
            let first = Self::text(first);
            require(rest.starts_with(&first));
            rest = rest.slice(&first.size(), &rest.size());
        }
        for piece in middle.iter().filter(|piece| !piece.is_empty()).map(|piece| Self::text(piece))
        {
            let place = rest.find(&piece);
            require(!place.is_negative());
            rest = rest.slice(&(place + piece.size()), &rest.size());
        }
        if !last.is_empty() {
            require(rest.ends_with(&Self::text(last)));
        }
        matched
    }
}

impl Expr {
    pub fn starts_with(&self, start: &Self) -> Result<Self> {
        Self::of_texts("startswith", &[self, start], Type::BOOLEAN, || {
            self.term().starts_with(start.term())
        })
    }

    pub fn ends_with(&self, end: &Self) -> Result<Self> {
        Self::of_texts("endswith", &[self, end], Type::BOOLEAN, || {
            self.term().ends_with(end.term())
        })
    }

    pub fn contains(&self, part: &Self) -> Result<Self> {
        Self::of_texts("contains", &[self, part], Type::BOOLEAN, || {
            !self.term().find(part.term()).is_negative()
        })
    }

    /// `_` stands for one character and `%` for any number. `escape` may come before either of
    /// those or itself, and nowhere else.
    pub fn like(&self, pattern: &str, escape: char) -> Result<Self> {
        let refusal = |place| {
            invalid!(
                "[INVALID_FORMAT.ESC_{place}] {pattern:?} has an {escape:?} that escapes neither _, % nor itself"
            )
        };
        let compiled = like_pattern(pattern, Some(escape), |next| match next {
            Some(next) if [escape, '_', '%'].contains(&next) => Ok(next),
            Some(_) => Err(refusal("IN_THE_MIDDLE")),
            None => Err(refusal("AT_THE_END")),
        })?;
        Self::of_texts("like", &[self], Type::BOOLEAN, || self.term().matches(&compiled))
    }

    pub fn length(&self) -> Result<Self> {
        Self::of_texts("length", &[self], Type::INT, || self.count())
    }

    fn count(&self) -> Term {
        if *self.ty() == Type::BINARY { self.term().size() } else { self.term().characters() }
    }

    /// `position` counts from 1, or from the end if it is negative.
    pub fn substring(&self, position: &Self, length: &Self) -> Result<Self> {
        Self::call("substring", &[self, position, length], |of, name| {
            let is_int = |of: &Self| of.ty().is_signed_integer() && *of.ty() != Type::LONG;
            if self.ty().dtype() != DType::STRING || !is_int(position) || !is_int(length) {
                return Err(Self::mismatch(name, of, "a string and two ints"));
            }
            let (text, place) = (self.term(), position.term());
            let from_start = place.max(&place.like(1)) - place.like(1);
            let start = place.is_negative().branch(&(self.count() + place), &from_start);
            let end = start.to(Lane::I64) + length.term().to(Lane::I64);
            let end = end.max(&end.like(0)).min(&end.like(i32::MAX.into())).to(Lane::I32);
            let part = match *self.ty() == Type::BINARY {
                true => text.slice(&start, &end),
                false => text.character_slice(&start, &end),
            };
            Ok(Self::strict(self.ty().clone(), part, &[self, position, length]))
        })
    }

    /// Null if any part is.
    pub fn concat(parts: &[Self]) -> Result<Self> {
        let parts: Vec<_> = parts.iter().collect();
        let is_binary = !parts.is_empty() && parts.iter().all(|part| *part.ty() == Type::BINARY);
        Self::of_texts(
            "concat",
            &parts,
            if is_binary { Type::BINARY } else { Type::STRING },
            || {
                let pieces = |part: &&Self| match part.term().source() {
                    Some(Source::Concatenation) => part.term().operands().to_vec(),
                    _ => vec![part.term().clone()],
                };
                let texts: Vec<_> = parts.iter().flat_map(pieces).collect();
                let empty = Term::constant(Lane::Text, 0);
                let texts: Vec<_> =
                    texts.iter().chain(texts.is_empty().then_some(&empty)).collect();
                Term::reading(Source::Concatenation, Op::Value, Lane::Text, &texts)
            },
        )
    }

    /// Without any of `characters` on a side; without spaces if there are none.
    pub fn trim(&self, side: Side, characters: Option<&Self>) -> Result<Self> {
        let arguments: Vec<_> = [self].into_iter().chain(characters).collect();
        Self::of_texts(["ltrim", "rtrim", "trim"][side as usize], &arguments, Type::STRING, || {
            let set = characters.map_or_else(|| Term::text(b" "), |of| of.term().clone());
            let ends = [(false, Side::End), (true, Side::Start)]
                .into_iter()
                .filter(|&(_, other)| side != other);
            ends.fold(self.term().clone(), |text, (end, _)| {
                Term::new(Op::Trim { end }, Lane::Text, &[&text, &set])
            })
        })
    }

    fn of_texts(
        name: &str,
        arguments: &[&Self],
        ty: Type,
        make: impl FnOnce() -> Term,
    ) -> Result<Self> {
        Self::call(name, arguments, |of, name| {
            match of.iter().all(|of| of.ty().dtype() == DType::STRING) {
                true => Ok(Self::strict(ty, make(), arguments)),
                false => Err(Self::mismatch(name, of, "strings")),
            }
        })
    }
}
