// Strings cut into pieces of CUT_BYTES. The last of a row may be shorter, and every row has one.
#pragma once
#include "common/keys.cuh"
#include "copy/positions.cuh"

struct Piece {
  u32 row, start;
};

struct Pieces {
  FIELDS(Pieces);

  __device__ u32 first_of(u32 row) const { return number_offsets[row] / NUMBER_BYTES; }

  __device__ Piece operator[](u32 index) const {
    const u32 place = index * NUMBER_BYTES, row = row_with(place, rows, number_offsets);
    return {row, (place - number_offsets[row]) / NUMBER_BYTES * CUT_BYTES};
  }
};

// Of some arrays, each with a text for each row.
__device__ inline String operand(const void* operands, u32 which, u32 rows, u32 row) {
  return static_cast<const String*>(operands)[u64(which) * rows + row];
}

// A string's digest is the sum of these, so that any number of threads can find it.
__device__ inline u64 digest_of_piece(String string, u32 start) {
  return hash_bytes({string.bytes + start, min(string.length - start, CUT_BYTES)}, mix(start + 1));
}

__device__ inline u64 digest(String string) {
  u64 sum = 0;
#pragma unroll 1
  for (u32 start = 0; start < string.length; start += CUT_BYTES) {
    sum += digest_of_piece(string, start);
  }
  return sum;
}
