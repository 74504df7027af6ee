// How a fold reads one row of a column.
#pragma once
#include "common/column.cuh"

template <class T>
struct Item {
  T value;
  bool valid;
};

template <class T, bool NULLABLE, bool DICTIONARY>
struct Values {
  using Type = T;

  static __device__ Item<T> load(Column column, u32 row) {
    bool valid = !NULLABLE || column.mask_bit(row);
    if constexpr (DICTIONARY) {
      u32 index = column.stream<u32>(row);
      return {valid ? column.dictionary_value<T>(index) : T(0), valid};
    } else {
      return {column.stream<T>(row), valid};
    }
  }

  // The value of a valid row that is likely to be read again.
  static __device__ T at(Column column, u32 row) {
    return DICTIONARY ? column.dictionary_value<T>(column.at<u32>(row)) : column.at<T>(row);
  }
};

// For states that need no values. Each row's value is its number.
template <bool NULLABLE>
struct RowNumbers {
  using Type = u32;

  static __device__ Item<u32> load(Column column, u32 row) {
    return {row, !NULLABLE || column.mask_bit(row)};
  }
};
