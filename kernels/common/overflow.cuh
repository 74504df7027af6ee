// Detecting an overflow, and telling the host which row was the first.
#pragma once
#include "common/types.cuh"

// Of two's-complement words, with or without a carry into the sum.
template <class Word>
__device__ inline bool sum_wrapped(Word a, Word b, Word sum) {
  return ((a ^ sum) & (b ^ sum) & TOP_BIT<Word>) != 0;
}

// Of those that overflow, or fail another check.
struct FirstRow {
  u32* complement;  // Of the lowest row, and 0 at the start. Null when nothing is checked.

  __device__ void note(u32 row) const {
    if (~row > __ldcg(complement)) atomicMax(complement, ~row);
  }
};
