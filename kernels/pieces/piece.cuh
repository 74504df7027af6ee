// Pieces: parts of segments that can be worked on alone. Every key of a piece is above all those
// of the segment's earlier pieces. A segment starts as one piece, and `split.cuh` cuts a piece
// until it is small: until a team of threads can hold it in registers.
//
// The host defines Key (unsigned, as wide as the values), THREADS and ZEROS_ARE_EQUAL.
#pragma once
#include "common/keys.cuh"

constexpr u32 TILE = THREADS * HELD_KEYS;
constexpr Key LARGEST_KEY = ~Key(0);

using KeyFloat = Choose<sizeof(Key) == 4, f32, f64>;

struct alignas(16) Piece {
  u32 start, length;  // Its rows in the source.
  u32 segment;
  u32 rank;  // The valid values of the segment that are below it.
};
static_assert(sizeof(Piece) == PIECE_BYTES);

// The values themselves in the first round, and in each later one the keys that were moved.
struct Source {
  FIELDS(Source);

  __device__ Key key_of(Key bits) const {
    if constexpr (sizeof(Key) < 16) {
      if (encoding == Encoding::Float) {
        KeyFloat value = bit_cast<KeyFloat>(bits);
        return ordered_bits(ZEROS_ARE_EQUAL && value == 0 ? KeyFloat(0) : value);
      }
    }
    return encoding == Encoding::Signed ? bits ^ TOP_BIT<Key> : bits;
  }

  // Loads the piece's rows `place(0)`, `place(1)` and so on, and returns a bit for each that is
  // valid. A null, or a place past the end, gives the largest key.
  template <class Place>
  __device__ u32 load(Piece piece, Key (&keys)[HELD_KEYS], Place place) const {
    u32 valid = 0;
#pragma unroll
    for (u32 i = 0; i < HELD_KEYS; ++i) {
      bool present = place(i) < piece.length;
      keys[i] = present ? column.at<Key>(piece.start + place(i)) : 0;
      valid |= u32(present) << i;
    }
    if (column.validity) {
#pragma unroll
      for (u32 i = 0; i < HELD_KEYS; ++i) {
        if (valid >> i & 1 && !column.mask_bit(piece.start + place(i))) valid ^= 1 << i;
      }
    }
#pragma unroll
    for (u32 i = 0; i < HELD_KEYS; ++i) keys[i] = valid >> i & 1 ? key_of(keys[i]) : LARGEST_KEY;
    return valid;
  }
};

// The bits of the value that a key stands for.
__device__ inline Key value_of_key(Key key, Encoding encoding) {
  if constexpr (sizeof(Key) < 16) {
    if (encoding == Encoding::Float) return key & TOP_BIT<Key> ? key ^ TOP_BIT<Key> : ~key;
  }
  return encoding == Encoding::Signed ? key ^ TOP_BIT<Key> : key;
}

extern __shared__ Key shared_keys[];
