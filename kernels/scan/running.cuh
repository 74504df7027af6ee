// What a scan keeps, as `Running` in core defines it. Each has an identity and merges in any order,
// and has:
//   load(input, row)        what it needs of a row's value
//   lift(value, row)        for a valid row
//   lift_head(row)          for a segment's first row, if it LIFTS_HEADS
//   finish(partial, place)  the result for a row
//   overflows(before, item) if it can be checked
#pragma once
#include "aggregates/accumulators.cuh"
#include "common/column.cuh"
#include "common/overflow.cuh"
#include "segments/offsets.cuh"

struct Place {
  u32 row, rows;
  Offsets offsets;
  u32 segment;  // The row's or an earlier one, if the scan NEEDS_SEGMENT.
};

struct Scanned {
  static constexpr bool LIFTS_HEADS = false, NEEDS_SEGMENT = false;

  __device__ u32 load(const Column&, i64) const { return 0; }
  __device__ u32 lift_head(u32) const { return 1; }
};

template <class T>
struct OfValues : Scanned {
  __device__ T load(const Column& input, i64 row) const {
    return Column::of_values(static_cast<const T*>(input.per_row) + row).template stream<T>(0);
  }
};

template <class Out, class Wide>
__device__ inline Out narrowed(Wide value) {
  if constexpr (IS_FLOAT<Out>) {
    return bit_cast<Out>(bits_with_one_nan(Out(value)));
  } else {
    return value;
  }
}

template <class T>
using WholeWords = Choose<sizeof(T) < 4, u32, Bits<T>>;

template <class In, class Out, bool MULTIPLIES>
struct RunningTotal : OfValues<In> {
  using Partial = Choose<IS_FLOAT<In>, f64, WholeWords<Out>>;

  __device__ Partial identity() const { return MULTIPLIES; }
  __device__ Partial merge(Partial a, Partial b) const { return MULTIPLIES ? a * b : a + b; }
  __device__ Out finish(Partial total, const Place&) const { return narrowed<Out>(total); }

  // Merging with the identity turns a term of -0.0 into +0.0.
  __device__ Partial lift(In value, u32) const { return merge(identity(), value); }

  // Whether the result through a row of integers does not fit, given that the one before it does.
  __device__ bool overflows(Partial before, Partial lifted) const {
    if constexpr (!MULTIPLIES && IS_SIGNED<In> && sizeof(Out) == sizeof(Partial)) {
      return sum_wrapped(before, lifted, merge(before, lifted));
    } else {
      using Wide = Choose<IS_SIGNED<In>, i128, u128>;
      Wide a = Out(before), b = In(lifted), exact = MULTIPLIES ? a * b : a + b;
      return exact != Wide(Out(exact));
    }
  }
};

// The least value is the one with the greatest complement. No float has the ordered bits of the
// identity.
template <class T, bool LEAST>
struct RunningExtreme : OfValues<T> {
  using Partial = WholeWords<T>;

  __device__ Partial identity() const { return 0; }
  __device__ Partial merge(Partial a, Partial b) const { return a > b ? a : b; }

  __device__ Partial lift(T value, u32) const {
    return Bits<T>(LEAST ? ~ordered_bits(value) : ordered_bits(value));
  }

  __device__ T finish(Partial best, const Place&) const {
    Bits<T> ordered = LEAST ? ~best : best;
    if constexpr (IS_FLOAT<T>) {
      T infinity = bit_cast<T>(Format<T>::INFINITE);
      return best ? float_of_ordered<T>(ordered) : LEAST ? infinity : -infinity;
    } else {
      return ordered ^ ordered_bits(T(0));
    }
  }
};

template <bool COUNTS_HEADS>
struct RunningCount : Scanned, Counter {
  static constexpr bool LIFTS_HEADS = COUNTS_HEADS;

  __device__ u32 finish(u32 count, const Place&) const { return count; }
  __device__ u32 lift(u32, u32) const { return 1; }
};

// Going backward, the last row is the lowest.
template <bool BACKWARD>
struct LastValid : Scanned, Greatest<u32> {
  __device__ u32 lift(u32, u32 row) const { return BACKWARD ? ~row : row + 1; }

  __device__ u32 finish(u32 last, const Place& place) const {
    return !last ? place.row : BACKWARD ? ~last : last - 1;
  }
};

struct Rank : Scanned {
  static constexpr bool LIFTS_HEADS = true;
  struct Partial {
    u32 last_valid, head;
  };

  __device__ Partial identity() const { return {}; }
  __device__ u32 finish(Partial rows, const Place&) const {
    return rows.last_valid - rows.head + 1;
  }

  __device__ Partial merge(Partial a, Partial b) const {
    return {max(a.last_valid, b.last_valid), max(a.head, b.head)};
  }

  __device__ Partial lift(u32, u32 row) const { return {row, 0}; }
  __device__ Partial lift_head(u32 row) const { return {row, row}; }
};

struct PercentRank : Rank {
  static constexpr bool NEEDS_SEGMENT = true;

  __device__ f64 finish(Partial rows, Place& place) const {
    const Offsets& offsets = place.offsets;
    if (offsets.bounds) place.segment = offsets.find_from(place.segment, place.row);
    u32 end = offsets.bounds ? offsets.bounds[place.segment + 1] : place.rows;
    return f64(rows.last_valid - rows.head) / max(end - rows.head - 1, 1u);
  }
};
