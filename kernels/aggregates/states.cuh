// States: an accumulator, and how a valid row is lifted into it.
#pragma once
#include "aggregates/accumulators.cuh"
#include "aggregates/inputs.cuh"

// What a state may lift. A state of the second round has an anchor: what a state of the first
// round came to for the row's group.
template <class Input>
struct Operand {
  typename Input::Type value;
  u32 row;
  u64 anchor;
  u64 other_anchor;  // Only for the products of pairs.
};

template <class Accumulator, u32 IN_ROUND = 1>
struct StateOver : Accumulator {
  static constexpr u32 ROUND = IN_ROUND;

  // Every state is made from its input's columns, though few need more than the lifted row.
  __device__ StateOver(const Column*) {}

  // Between the rounds, a state may turn itself into an anchor with the help of another.
  static __device__ void settle(SharedCell, SharedCell) {}
};

template <class Input>
using WordFor = Choose<sizeof(typename Input::Type) == 8, u64, u32>;

template <class Input>
struct Count : StateOver<Counter> {
  using StateOver::StateOver;
  __device__ u32 lift(Operand<Input>) const { return 1; }
};

template <class Input>
struct NonZeros : StateOver<Counter> {
  using StateOver::StateOver;
  __device__ u32 lift(Operand<Input> operand) const { return operand.value != 0; }
};

template <class Input, u32 LIMBS>
struct SumOfIntegers : StateOver<IntegerSum<LIMBS>> {
  using StateOver<IntegerSum<LIMBS>>::StateOver;
  __device__ auto lift(Operand<Input> operand) const { return this->extend(operand.value); }
};

template <class Input>
struct SumOfFloats : StateOver<FloatSum> {
  using StateOver::StateOver;
  __device__ f64 lift(Operand<Input> operand) const { return operand.value; }
};

template <class Input>
struct SumOfLarge : StateOver<FloatSum> {
  using StateOver::StateOver;
  __device__ f64 lift(Operand<Input> operand) const {
    return fabs(operand.value) < ldexp(1.0, LARGE_EXPONENT)
               ? 0
               : operand.value * ldexp(1.0, -LARGE_SHIFT);
  }
};

template <class Input>
struct SumOfIntegerSquares : StateOver<IntegerSum<1>> {
  using StateOver::StateOver;
  __device__ Partial lift(Operand<Input> operand) const {
    return {u64(operand.value) * u64(operand.value)};
  }
};

template <class Input>
struct SumOfFloatSquares : StateOver<FloatSum> {
  using StateOver::StateOver;
  __device__ f64 lift(Operand<Input> operand) const {
    return f64(operand.value) * f64(operand.value);
  }
};

template <class Input, class Factor>
struct Product : StateOver<Multiplier<Factor>> {
  using StateOver<Multiplier<Factor>>::StateOver;
  __device__ Factor lift(Operand<Input> operand) const { return operand.value; }
};

// An and is the complement of the or of the complements.
template <class Input, bool EXCLUSIVE, bool COMPLEMENT>
struct Bitwise : StateOver<BitUnion<WordFor<Input>, EXCLUSIVE>> {
  using StateOver<BitUnion<WordFor<Input>, EXCLUSIVE>>::StateOver;
  __device__ WordFor<Input> lift(Operand<Input> operand) const {
    return COMPLEMENT ? ~WordFor<Input>(operand.value) : operand.value;
  }
};

// All values are true unless any is false.
template <class Input, bool ALL>
struct Truth : StateOver<Greatest<u32>> {
  using StateOver::StateOver;
  __device__ u32 lift(Operand<Input> operand) const { return (operand.value != 0) != ALL; }
};

// The least value is the one with the greatest complement.
template <class Input, bool LEAST>
struct Extreme : StateOver<Greatest<WordFor<Input>>> {
  using StateOver<Greatest<WordFor<Input>>>::StateOver;
  __device__ WordFor<Input> lift(Operand<Input> operand) const {
    WordFor<Input> ordered = ordered_bits(operand.value);
    return LEAST ? ~ordered : ordered;
  }
};

// The lowest row that holds the extreme; or with LAST the highest, and the two zeros tie. Only the
// row is stored, so one atomic serves values of any width; the value that it stands for is read
// from the input.
template <class Input, bool LEAST, bool LAST>
struct ExtremeRow {
  using Rank = Choose<sizeof(typename Input::Type) == 16, u128, WordFor<Input>>;
  struct Partial {
    Rank rank;
    u32 mark;  // One more than the row, or 0 for none.
  };
  static constexpr u32 ROUND = 1;
  const Column* column;

  __device__ ExtremeRow(const Column* column) : column(column) {}
  static __device__ void settle(SharedCell, SharedCell) {}
  __device__ Partial lift(Operand<Input> operand) const {
    return {rank_of(operand.value), operand.row + 1};
  }
  __device__ Partial identity() const { return {}; }
  __device__ Partial read(SharedCell cell) const { return look_up(*cell.word<u32>()); }
  __device__ void put(u64* cell, Partial best) const { *cell = best.mark; }
  __device__ void add(SharedCell cell, Partial best) const { offer(cell.word<u32>(), best); }
  __device__ void add(u64* cell, Partial best) const { offer(reinterpret_cast<u32*>(cell), best); }

  __device__ Partial merge(Partial a, Partial b) const {
    if (!a.mark || !b.mark) return a.mark ? a : b;
    if (a.rank != b.rank) return a.rank > b.rank ? a : b;
    i32 order = break_tie(Input(), column, a.mark - 1, b.mark - 1);
    return (order ? (order < 0) == LEAST : (a.mark < b.mark) != LAST) ? a : b;
  }

  static __device__ Rank rank_of(typename Input::Type value) {
    if (LAST && value == 0) value = 0;
    Rank ordered = ordered_bits(value);
    return LEAST ? ~ordered : ordered;
  }

  __device__ Partial look_up(u32 mark) const {
    return {mark ? rank_of(Input::at(column, mark - 1)) : 0, mark};
  }

  __device__ void offer(u32* word, Partial best) const {
    if (best.mark)
      update_atomically(word, [&](u32 kept) { return merge(look_up(kept), best).mark; });
  }
};
