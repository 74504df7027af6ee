// How a fold reads one row of an input. An input has one column, or several in a row.
#pragma once
#include "common/column.cuh"

template <class T>
struct Item {
  T value;
  bool valid;
};

template <class T, bool HAS_MASK, bool DICTIONARY>
struct Values {
  using Type = T;
  static constexpr bool NULLABLE = HAS_MASK, IS_ROW = false;

  static __device__ Item<T> load(const Column* column, u32 row) {
    bool valid = !NULLABLE || column->mask_bit(row);
    if constexpr (DICTIONARY) {
      u32 index = column->stream<u32>(row);
      return {valid ? column->dictionary_value<T>(index) : T(0), valid};
    } else {
      return {column->stream<T>(row), valid};
    }
  }

  // The value of a valid row that is likely to be read again.
  static __device__ T at(const Column* column, u32 row) {
    return DICTIONARY ? column->dictionary_value<T>(column->at<u32>(row)) : column->at<T>(row);
  }
};

// For states that need no values. Each row's value is its number.
template <bool HAS_MASK>
struct RowNumbers {
  using Type = u32;
  static constexpr bool NULLABLE = HAS_MASK, IS_ROW = true;

  static __device__ Item<u32> load(const Column* column, u32 row) {
    return {row, !NULLABLE || column->mask_bit(row)};
  }
};

// The moments of some values.
struct Summary {
  i64 count;
  f64 mean, m2;
};

struct Summaries {
  using Type = Summary;
  static constexpr bool NULLABLE = true, IS_ROW = false;

  static __device__ Item<Summary> load(const Column* columns, u32 row) {
    Summary summary{columns[0].at<i64>(row), columns[1].at<f64>(row), columns[2].at<f64>(row)};
    return {summary, summary.count > 0 && columns[0].is_valid(row) && columns[1].is_valid(row) &&
                         columns[2].is_valid(row)};
  }
};
