// Strings cut into pieces of CUT_BYTES. The last of a row may be shorter, and every row has one.
#pragma once
#include "copy/positions.cuh"

struct Piece {
  u32 row, start;
};

struct Pieces {
  FIELDS(Pieces);

  __device__ Piece operator[](u32 index) const {
    const u32 place = index * NUMBER_BYTES, row = row_with(place, rows, number_offsets);
    return {row, (place - number_offsets[row]) / NUMBER_BYTES * CUT_BYTES};
  }
};
