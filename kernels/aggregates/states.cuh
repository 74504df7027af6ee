// States: an accumulator, and how a valid row is lifted into it.
#pragma once
#include "aggregates/accumulators.cuh"
#include "aggregates/inputs.cuh"

// Every state is made from its column, though few need more of it than the lifted row.
template <class Accumulator>
struct StateOver : Accumulator {
  __device__ StateOver(Column) {}
};

template <class Input>
struct Count : StateOver<Counter> {
  using StateOver::StateOver;
  __device__ u32 lift(typename Input::Type, u32) const { return 1; }
};

template <class Input, u32 LIMBS>
struct SumOfIntegers : StateOver<IntegerSum<LIMBS>> {
  using StateOver<IntegerSum<LIMBS>>::StateOver;
  __device__ auto lift(typename Input::Type value, u32) const { return this->extend(value); }
};

template <class Input>
struct SumOfFloats : StateOver<FloatSum> {
  using StateOver::StateOver;
  __device__ f64 lift(f64 value, u32) const { return value; }
};

template <class Input, i32 LARGE_EXPONENT, i32 LARGE_SHIFT>
struct SumOfLarge : StateOver<FloatSum> {
  using StateOver::StateOver;
  __device__ f64 lift(f64 value, u32) const {
    return fabs(value) < ldexp(1.0, LARGE_EXPONENT) ? 0 : value * ldexp(1.0, -LARGE_SHIFT);
  }
};

template <class Input>
struct SumOfIntegerSquares : StateOver<IntegerSum<1>> {
  using StateOver::StateOver;
  __device__ Partial lift(u64 value, u32) const { return {value * value}; }
};

template <class Input>
struct SumOfFloatSquares : StateOver<FloatSum> {
  using StateOver::StateOver;
  __device__ f64 lift(f64 value, u32) const { return value * value; }
};

template <class Input, class Factor = Choose<IS_FLOAT<typename Input::Type>, f64, u64>>
struct Product : StateOver<Multiplier<Factor>> {
  using StateOver<Multiplier<Factor>>::StateOver;
  __device__ Factor lift(Factor value, u32) const { return value; }
};

// The least value is the one with the greatest complement.
template <class Input, bool LEAST, class Word = Choose<sizeof(typename Input::Type) == 8, u64, u32>>
struct Extreme : StateOver<Greatest<Word>> {
  using StateOver<Greatest<Word>>::StateOver;
  __device__ Word lift(typename Input::Type value, u32) const {
    Word ordered = ordered_bits(value);
    return LEAST ? ~ordered : ordered;
  }
};

// For values too wide for an atomic: one more than a row that holds the extreme, or 0 for none.
template <class Input, bool LEAST>
struct ExtremeRow {
  using Partial = u32;
  Column column;

  __device__ ExtremeRow(Column column) : column(column) {}
  __device__ Partial lift(typename Input::Type, u32 row) const { return row + 1; }
  __device__ Partial identity() const { return 0; }
  __device__ Partial read(SharedCell cell) const { return *cell.word<u32>(); }
  __device__ void add(SharedCell cell, Partial row) const { offer(cell.word<u32>(), row); }
  __device__ void add(u64* cell, Partial row) const { offer(reinterpret_cast<u32*>(cell), row); }

  __device__ Partial merge(Partial kept, Partial offered) const {
    if (!kept || !offered) return kept | offered;
    auto best = Input::at(column, kept - 1), value = Input::at(column, offered - 1);
    return (LEAST ? value < best : value > best) ? offered : kept;
  }

  __device__ void offer(u32* word, Partial row) const {
    update_atomically(word, [&](u32 kept) { return merge(kept, row); });
  }
};
