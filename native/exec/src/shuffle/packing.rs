//! Numbers as the least of them, and each one's distance from it in as few bits as the greatest needs.

use bytemuck::{Pod, bytes_of, cast_slice, cast_slice_mut, pod_read_unaligned};

/// Any so many bits lie within the word that starts at their first byte.
const MOST_BITS: u32 = 56;
/// In place of the bits: the numbers follow as they are.
const PLAIN: u8 = u8::MAX;
/// Words are read and written whole, so a buffer has this much room past the last number.
pub const SLACK: usize = size_of::<u64>();

pub trait Number: Pod + Ord {
    fn distance_from(self, least: Self) -> u128;
    fn plus(self, distance: u64) -> Self;
}

macro_rules! numbers {
    ($($signed:ty, $unsigned:ty;)*) => {$(
        impl Number for $signed {
            fn distance_from(self, least: Self) -> u128 {
                self.wrapping_sub(least) as $unsigned as u128
            }

            fn plus(self, distance: u64) -> Self {
                self.wrapping_add(distance as Self)
            }
        }
    )*};
}

numbers!(i8, u8; i16, u16; i32, u32; i64, u64; i128, u128;);

/// Calls a function that is generic over the [`Number`] of this many bytes.
macro_rules! with_width {
    ($width:expr, $function:ident($($argument:expr),*)) => {
        match $width {
            1 => $function::<i8>($($argument),*),
            2 => $function::<i16>($($argument),*),
            4 => $function::<i32>($($argument),*),
            8 => $function::<i64>($($argument),*),
            _ => $function::<i128>($($argument),*),
        }
    };
}

/// The room that [`pack`] needs for this many bytes of numbers.
pub fn most_bytes(bytes: usize) -> usize {
    1 + size_of::<i128>() + bytes + SLACK
}

/// Packs aligned numbers of `width` bytes, and says how many bytes it wrote.
pub fn pack(width: usize, numbers: &[u8], into: &mut [u8]) -> usize {
    fn of<T: Number>(numbers: &[u8], into: &mut [u8]) -> usize {
        pack_all(cast_slice::<_, T>(numbers).iter().copied(), into)
    }
    if numbers.is_empty() { 0 } else { with_width!(width, of(numbers, into)) }
}

pub fn pack_all<T: Number>(numbers: impl Iterator<Item = T> + Clone, into: &mut [u8]) -> usize {
    let Some(first) = numbers.clone().next() else { return 0 };
    let (least, greatest) =
        numbers.clone().fold((first, first), |(low, high), of| (low.min(of), high.max(of)));
    let bits = u128::BITS - greatest.distance_from(least).leading_zeros();
    if bits > MOST_BITS {
        into[0] = PLAIN;
        let places = into[1..].chunks_exact_mut(size_of::<T>());
        let copied = numbers.zip(places).map(|(of, place)| place.copy_from_slice(bytes_of(&of)));
        return 1 + copied.count() * size_of::<T>();
    }
    let mut at = 1 + size_of::<T>();
    into[0] = bits as u8;
    into[1..at].copy_from_slice(bytes_of(&least));
    if bits == 0 {
        return at;
    }
    let (mut word, mut filled) = (0, 0);
    for number in numbers {
        word |= (number.distance_from(least) as u64) << filled;
        filled += bits;
        into[at..at + SLACK].copy_from_slice(&word.to_le_bytes());
        at += filled as usize / 8;
        (word, filled) = (word >> (filled & !7), filled % 8);
    }
    at + usize::from(filled > 0)
}

/// Fills aligned numbers of `width` bytes. `packed` ends with [`SLACK`]. `None` if it holds
/// another count of them.
pub fn unpack(width: usize, packed: &[u8], numbers: &mut [u8]) -> Option<()> {
    fn of<T: Number>(packed: &[u8], numbers: &mut [u8]) -> Option<()> {
        let (&bits, rest) = packed.split_first()?;
        if bits == PLAIN {
            let plain = rest.get(..numbers.len()).filter(|of| of.len() + SLACK == rest.len())?;
            numbers.copy_from_slice(plain);
            return Some(());
        }
        let (least, words) = rest.split_at_checked(size_of::<T>())?;
        let (least, numbers) = (pod_read_unaligned::<T>(least), cast_slice_mut::<_, T>(numbers));
        let bits = usize::from(bits);
        if bits > MOST_BITS as usize || (numbers.len() * bits).div_ceil(8) + SLACK != words.len() {
            return None;
        }
        for (index, number) in numbers.iter_mut().enumerate() {
            let at = index * bits;
            let word = u64::from_le_bytes(*words[at / 8..].first_chunk()?);
            *number = least.plus(word >> (at % 8) & ((1 << bits) - 1));
        }
        Some(())
    }
    if numbers.is_empty() { Some(()) } else { with_width!(width, of(packed, numbers)) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_spread_of_any_bits_comes_back_from_that_many() {
        for bits in 0..64 {
            let spread = (1_u64 << bits) - 1;
            let numbers = [spread, 0, spread / 3, spread, 1 & spread].map(|of| i64::MIN.plus(of));
            let (mut packed, mut found) = (vec![0xAB; most_bytes(40)], [0_i64; 5]);
            let len = pack(8, cast_slice(&numbers), &mut packed);
            assert_eq!(len, if bits > 56 { 41 } else { 9 + (5 * bits as usize).div_ceil(8) });
            assert_eq!(unpack(8, &packed[..len + SLACK], cast_slice_mut(&mut found)), Some(()));
            assert_eq!(found, numbers);
            assert_eq!(unpack(8, &packed[..len + SLACK - 1], cast_slice_mut(&mut found)), None);
        }
    }
}
