// An array of unsigned numbers that are 1, 2 or 4 bytes wide.
#pragma once
#include "common/types.cuh"

struct Words {
  FIELDS(Words);

  __device__ Words from(u32 index) const { return {static_cast<u8*>(data) + index * width, width}; }

  __device__ u32 load(u32 index) const {
    if (width == 1) return __ldcs(static_cast<const u8*>(data) + index);
    if (width == 2) return __ldcs(static_cast<const u16*>(data) + index);
    return __ldcs(static_cast<const u32*>(data) + index);
  }

  __device__ void store(u32 index, u32 word) const {
    if (width == 1) static_cast<u8*>(data)[index] = word;
    if (width == 2) static_cast<u16*>(data)[index] = word;
    if (width == 4) static_cast<u32*>(data)[index] = word;
  }

  // Calls `work` with a copy whose width is a constant, so that its loops need not branch on it.
  template <class Work>
  __device__ void specialized(Work work) const {
    if (width == 1) work(Words{data, 1});
    if (width == 2) work(Words{data, 2});
    if (width == 4) work(Words{data, 4});
  }
};
