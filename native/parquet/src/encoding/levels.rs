//! The repetition and definition levels of a data page.

use bytes::Bytes;
use warpfold_core::Result;

use super::hybrid::Hybrid;
use super::stream::take;
use crate::errors::damaged;
use crate::page::{Encoding, Kind, Page};

pub(crate) struct LevelDecoder {
    source: Source,
    width: usize,
    most: u8,
}

enum Source {
    Hybrid(Hybrid),
    /// From the highest bit of each byte, with the bits read. It holds all the page's levels.
    BitPacked(Bytes, usize),
}

impl LevelDecoder {
    /// For repetitions and for definitions, unless the `most` that one can be is 0. What they take of
    /// the page's decompressed `body` is removed from it.
    pub fn of(page: &Page, body: &mut Bytes, most: [u8; 2]) -> Result<[Option<Self>; 2]> {
        let mut one = |which: usize| {
            let (most, width) = (most[which], (u8::BITS - most[which].leading_zeros()) as usize);
            let source = match page.kind {
                _ if most == 0 => return Ok(None),
                Kind::Data(encodings) => match Encoding::of(encodings[which])? {
                    Encoding::Hybrid => Source::Hybrid(Hybrid::prefixed(body, width)?),
                    Encoding::BitPacked => {
                        Source::BitPacked(take(body, (page.values * width).div_ceil(8))?, 0)
                    }
                    other => return Err(damaged!("levels cannot have the encoding {other:?}")),
                },
                Kind::DataV2([first, _]) => {
                    let bytes = [page.levels.slice(..first), page.levels.slice(first..)];
                    Source::Hybrid(Hybrid::new(bytes[which].clone(), width))
                }
                Kind::Dictionary | Kind::Other => unreachable!("only data pages have levels"),
            };
            Ok(Some(Self { source, width, most }))
        };
        Ok([one(0)?, one(1)?])
    }

    pub fn read(&mut self, into: &mut [u8]) -> Result<()> {
        match &mut self.source {
            Source::Hybrid(hybrid) => hybrid.read(into)?,
            Source::BitPacked(bytes, first) => {
                for level in into.iter_mut() {
                    let bits =
                        (*first..*first + self.width).map(|at| bytes[at / 8] >> (7 - at % 8));
                    *level = bits.fold(0, |level, bit| level << 1 | bit & 1);
                    *first += self.width;
                }
            }
        }
        match into.iter().fold(0, |highest, &level| level.max(highest)) {
            highest if highest <= self.most => Ok(()),
            highest => Err(damaged!("a level is {highest} where the most is {}", self.most)),
        }
    }
}
