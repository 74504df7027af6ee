//! How key columns are packed into words, for `groupby/packed_keys.cuh`.

use std::cmp::Reverse;

use warpfold_core::{Column, Element};

use crate::abi::Mask;
use crate::compiler::type_name;

/// Wider keys are hashed and compared in place. A string's length must also fit below its marks, in a byte.
const MOST_WORDS: usize = 16;
const MOST_COLUMNS: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum KeyShape {
    Fixed { element: Element, mask: Mask },
    String { words: usize },
}

impl KeyShape {
    fn bytes(self) -> usize {
        match self {
            Self::Fixed { element, .. } => element.width(),
            Self::String { words } => 4 * words,
        }
    }

    fn has_null_bit(self) -> bool {
        matches!(self, Self::Fixed { mask, .. } if mask.is_nullable())
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Packing {
    pub keys: Vec<KeyShape>,
}

impl Packing {
    /// A packing in which strings of up to `longest_string` bytes fit, if there is one.
    pub fn new(columns: &[Column], longest_string: usize) -> Option<Self> {
        // Strings always test for a mask. Several other keys seldom all have one, so that case gets
        // no program of its own.
        let fixed = columns.iter().filter(|column| column.dtype().element().is_some());
        let mask = match Mask::of_all(fixed.clone()) {
            Mask::Present if fixed.count() > 1 => Mask::Either,
            mask => mask,
        };
        let shape = |column: &Column| match column.dtype().element() {
            // Integers of one width pack alike, so they can share compiled code.
            Some(element) => {
                let same_bits = |other: &Element| {
                    (other.width(), other.is_float()) == (element.width(), element.is_float())
                };
                let element = Element::ALL.into_iter().find(same_bits).unwrap_or(element);
                KeyShape::Fixed { element, mask }
            }
            // Few sizes, so that batches of one query seldom differ in shape.
            None => KeyShape::String {
                words: (longest_string / 4 + 1)
                    .next_multiple_of(1 + usize::from(longest_string > 3)),
            },
        };
        let packing = Self { keys: columns.iter().map(shape).collect() };
        (columns.len() <= MOST_COLUMNS && packing.words() <= MOST_WORDS).then_some(packing)
    }

    pub fn words(&self) -> usize {
        let null_bits = self.keys.iter().filter(|key| key.has_null_bit()).count();
        (8 * self.value_bytes() + null_bits).div_ceil(32)
    }

    /// Whether a packed key is the key column's own value.
    pub fn is_plain_value(&self) -> bool {
        matches!(self.keys[..], [KeyShape::Fixed { element, mask: Mask::Absent }] if element.width() >= 4)
    }

    fn value_bytes(&self) -> usize {
        self.keys.iter().map(|key| key.bytes()).sum()
    }

    /// What `groupby/packed_keys.cuh` asks for.
    pub fn definitions(&self) -> String {
        let (count, words) = (self.keys.len(), self.words());
        let mut text = format!(
            "#include \"groupby/key_parts.cuh\"\nconstexpr u32 KEY_COUNT = {count}, KEY_WORDS = {words};\n"
        );
        // Widest first, which aligns each to its own size; the null bits come last.
        let mut keys: Vec<_> = self.keys.iter().enumerate().collect();
        keys.sort_by_key(|(_, key)| Reverse(key.bytes()));
        let (mut byte, mut null_bit) = (0, 8 * self.value_bytes());
        for (k, &key) in keys {
            let name = match key {
                KeyShape::Fixed { element, mask } => {
                    format!("FixedKey<{}, {byte}, Mask::{mask:?}, {null_bit}>", type_name(element))
                }
                KeyShape::String { words } => format!("StringKey<{byte}, {words}>"),
            };
            text += &format!("using Key{k} = {name};\n");
            byte += key.bytes();
            null_bit += usize::from(key.has_null_bit());
        }
        text + "#define FOR_EACH_KEY(X)"
            + &(0..count).map(|k| format!(" X({k})")).collect::<String>()
            + "\n"
    }
}
