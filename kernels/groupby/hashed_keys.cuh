// Stands in for packed_keys.cuh when a key is too wide to pack: a hash, and the row to compare.
#pragma once
#include "groupby/row_table.cuh"

struct alignas(8) Key {
  u32 digest, row;

  __device__ u32 hash() const { return digest; }
};

struct KeyReader : GroupingKeys {
  __device__ __noinline__ Key load(u32 row) const { return {u32(hash_row(table(), row)), row}; }

  __device__ bool same(Key a, Key b) const {
    return a.digest == b.digest && compare_rows(table(), a.row, b.row) == 0;
  }
};
