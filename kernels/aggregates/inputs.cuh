// How a fold reads one row of an input. An input has one column, or several in a row.
#pragma once
#include "common/keys.cuh"

template <class T>
struct Item {
  T value;
  bool valid;
};

template <class T, Mask MASK, bool DICTIONARY>
struct Values {
  using Type = T;
  static constexpr bool NULLABLE = MASK != Mask::Absent, IS_ROW = false;

  static __device__ Item<T> load(const Column* column, u32 row) {
    bool valid = column->is_valid<MASK>(row);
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

// Each row's value is its string's first eight bytes, which settle most comparisons.
template <Mask MASK>
struct Strings {
  using Type = u64;
  static constexpr bool NULLABLE = MASK != Mask::Absent, IS_ROW = false;

  static __device__ Item<u64> load(const Column* column, u32 row) {
    return {at(column, row), column->is_valid<MASK>(row)};
  }

  static __device__ u64 at(const Column* column, u32 row) {
    String string = column->string(row);
    return u64(big_endian(string.word(0))) << 32 | big_endian(string.word(1));
  }
};

// How two rows with equal values compare, for an input whose values do not say it all.
template <class Input>
__device__ inline i32 break_tie(Input, const Column*, u32, u32) {
  return 0;
}

template <Mask MASK>
__device__ __noinline__ i32 break_tie(Strings<MASK>, const Column* column, u32 a, u32 b) {
  return compare_strings(column->string(a), column->string(b));
}

// For states that need no values. Each row's value is its number.
template <Mask MASK>
struct RowNumbers {
  using Type = u32;
  static constexpr bool NULLABLE = MASK != Mask::Absent, IS_ROW = true;

  static __device__ Item<u32> load(const Column* column, u32 row) {
    return {row, column->is_valid<MASK>(row)};
  }
};

// The moments of some values.
struct Summary {
  i64 count;
  f64 mean, m2;
  f64 residual = -0.0;  // What the mean lost in rounding. Adding -0.0 compiles to nothing.
};

struct HigherSummary : Summary {
  f64 m3, m4;
};

// The columns hold the fields of a summary, as far as WIDTH.
template <u32 WIDTH>
struct Summaries {
  using Type = Choose<(WIDTH > 4), HigherSummary, Summary>;
  static constexpr bool NULLABLE = true, IS_ROW = false;

  static __device__ Item<Type> load(const Column* columns, u32 row) {
    auto at = [&](u32 field) { return columns[field].at<f64>(row); };
    Summary summary{columns[0].at<i64>(row), at(1), at(2)};
    if (WIDTH > 3) summary.residual = at(3);
    bool valid = summary.count > 0 && columns[0].is_valid(row) && columns[1].is_valid(row) &&
                 columns[2].is_valid(row);
    if constexpr (WIDTH > 4) {
      return {{summary, at(4), at(5)}, valid};
    } else {
      return {summary, valid};
    }
  }
};

struct Pair {
  f64 x, y;

  template <u32 SIDE>
  __device__ f64 side() const {
    return SIDE == 0 ? x : y;
  }
};

// Two columns of doubles. If there is a mask, it may be that of either or of both.
template <Mask MASK>
struct Pairs {
  using Type = Pair;
  using Side = Values<f64, Mask::Absent, false>;
  static constexpr bool NULLABLE = MASK != Mask::Absent, IS_ROW = false;

  static __device__ Item<Pair> load(const Column* columns, u32 row) {
    return {{columns[0].stream<f64>(row), columns[1].stream<f64>(row)},
            !NULLABLE || (columns[0].is_valid(row) && columns[1].is_valid(row))};
  }
};

// The co-moments of some pairs.
struct PairSummary {
  i64 count;
  Pair mean, m2;
  f64 cross;
  Pair residual;

  template <u32 SIDE>
  __device__ Summary side() const {
    return {count, mean.side<SIDE>(), m2.side<SIDE>(), residual.side<SIDE>()};
  }
};

// The columns hold its fields.
struct PairSummaries {
  using Type = PairSummary;
  using Side = Summaries<4>;
  static constexpr bool NULLABLE = true, IS_ROW = false;

  static __device__ Item<PairSummary> load(const Column* columns, u32 row) {
    auto at = [&](u32 field) { return columns[field].at<f64>(row); };
    PairSummary summary{
        columns[0].at<i64>(row), {at(1), at(2)}, {at(3), at(4)}, at(5), {at(6), at(7)}};
    bool valid = summary.count > 0;
#pragma unroll
    for (u32 field = 0; field < 8; ++field) valid = valid && columns[field].is_valid(row);
    return {summary, valid};
  }
};
