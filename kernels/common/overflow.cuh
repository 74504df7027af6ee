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
  FIELDS(FirstRow);

  __device__ void note(u32 row) const {
    if (~row > __ldcg(complement)) atomicMax(complement, ~row);
  }
};
