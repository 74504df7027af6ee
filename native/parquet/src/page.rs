//! Page headers, which are parsed and checked only here.

use bytes::Bytes;
use warpfold_core::{Backend, Result, unsupported};

use crate::codec::Codec;
use crate::errors::damaged;
use crate::thrift::{Fault, Parse, STRUCT, TRUE, Thrift, varint};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Encoding {
    Plain,
    Dictionary,
    /// Runs and bit-packed groups.
    Hybrid,
    /// From the highest bit; only for levels.
    BitPacked,
    Delta,
    DeltaLength,
    DeltaPrefix,
    StreamSplit,
    Alp,
}

impl Encoding {
    pub fn of(id: usize) -> Result<Self> {
        Ok(match id {
            0 => Self::Plain,
            2 | 8 => Self::Dictionary,
            3 => Self::Hybrid,
            4 => Self::BitPacked,
            5 => Self::Delta,
            6 => Self::DeltaLength,
            7 => Self::DeltaPrefix,
            9 => Self::StreamSplit,
            10 => Self::Alp,
            _ => return Err(unsupported!("encoding {id} is not supported")),
        })
    }
}

/// The pairs are of repetition levels, then definition levels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Dictionary,
    /// The levels are compressed with the values. These are the IDs of their encodings.
    Data([usize; 2]),
    /// The levels come first, uncompressed, and take these bytes.
    DataV2([usize; 2]),
    /// Of no use to a reader.
    Other,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Header {
    pub kind: Kind,
    /// Nulls count too.
    pub values: usize,
    /// The header's own bytes.
    pub len: usize,
    /// The bytes that follow it.
    pub stored: usize,
    size: usize,
    encoding: usize,
    checksum: Option<u32>,
    is_compressed: bool,
}

impl Header {
    pub fn parse(bytes: &[u8]) -> Parse<Self> {
        // The integers of the header, and of the struct that its type has, by their IDs.
        let (mut outer, mut inner) = ([None; 4], [None; 7]);
        let (mut inner_id, mut checksum, mut is_compressed) = (0, None, true);
        let mut thrift = Thrift::new(bytes);
        thrift.fields(STRUCT, |thrift, id, ty| match id {
            1..=3 => thrift.size(ty).map(|size| outer[id as usize] = Some(size)),
            4 => thrift.integer(ty).map(|sum| checksum = Some(sum as u32)),
            5 | 7 | 8 => thrift.fields(ty, |thrift, field, ty| {
                inner_id = id;
                match (id, field) {
                    (5, 1..=4) | (7, 1..=2) | (8, 1..=6) => {
                        inner[field as usize] = Some(thrift.size(ty)?);
                    }
                    (8, 7) => is_compressed = ty == TRUE,
                    _ => thrift.skip(ty)?,
                }
                Ok(())
            }),
            _ => thrift.skip(ty),
        })?;
        let [_, Some(ty), Some(size), Some(stored)] = outer else { return Err(Fault::Malformed) };
        let (kind, values, encoding) = match (ty, inner_id, inner) {
            (0, 5, [_, Some(values), Some(encoding), Some(definitions), Some(repetitions), ..]) => {
                (Kind::Data([repetitions, definitions]), values, encoding)
            }
            (2, 7, [_, Some(values), Some(encoding), ..]) => (Kind::Dictionary, values, encoding),
            (
                3,
                8,
                [_, Some(values), _, _, Some(encoding), Some(definitions), Some(repetitions)],
            ) if repetitions + definitions <= stored.min(size) => {
                (Kind::DataV2([repetitions, definitions]), values, encoding)
            }
            (1, ..) => (Kind::Other, 0, 0),
            _ => return Err(Fault::Malformed),
        };
        let len = bytes.len() - thrift.rest.len();
        Ok(Self { kind, values, len, stored, size, encoding, checksum, is_compressed })
    }

    pub fn is_data(&self) -> bool {
        matches!(self.kind, Kind::Data(_) | Kind::DataV2(_))
    }
}

/// A page as it is stored, whose sizes are possible and whose checksum holds.
#[derive(Debug)]
pub(crate) struct Page {
    pub kind: Kind,
    pub values: usize,
    pub encoding: Encoding,
    /// Empty unless it is a [`Kind::DataV2`].
    pub levels: Bytes,
    codec: Codec,
    body: Bytes,
    /// Of the body, once decompressed.
    size: usize,
}

impl Page {
    /// `body` has the [`Header::stored`] bytes.
    pub fn new(header: &Header, codec: Codec, mut body: Bytes) -> Result<Self> {
        if header.checksum.is_some_and(|sum| sum != crc32fast::hash(&body)) {
            return Err(damaged!("a page does not match its checksum"));
        }
        let levels = match header.kind {
            Kind::DataV2([repetitions, definitions]) => body.split_to(repetitions + definitions),
            _ => Bytes::new(),
        };
        let size = header.size - levels.len();
        // Some writers compress nothing to nothing, which no codec takes back.
        let codec = if header.is_compressed && !body.is_empty() { codec } else { Codec::None };
        codec.check(&body, size)?;
        let encoding = Encoding::of(header.encoding)?;
        Ok(Self { kind: header.kind, values: header.values, encoding, levels, codec, body, size })
    }

    /// The bytes of its body, once decompressed.
    pub fn size(&self) -> usize {
        self.size
    }

    /// What follows the size at the start of a body that Snappy compressed.
    pub fn snappy_elements(&self) -> Option<Bytes> {
        let mut rest = (self.codec == Codec::Snappy).then_some(&self.body[..])?;
        varint(&mut rest).ok().map(|_| self.body.slice_ref(rest))
    }

    pub fn decompress(&self, backend: &dyn Backend) -> Result<Bytes> {
        self.codec.decompress(backend, &self.body, self.size)
    }
}
