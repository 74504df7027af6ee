// A sum in its values' own width, which raises an alarm if it may have wrapped.
//
// Each signed addition is tested, with one exception. An atomic in global memory is far cheaper
// when nobody waits for its result, so small terms are added there blindly. All of a column's
// together are too small to cross the margin that every other write leaves at the ends of the
// range.
#pragma once
#include "aggregates/states.cuh"
#include "common/overflow.cuh"

// The column after its input's is one word: the alarm.
template <class Input, u32 LIMBS>
struct WatchedSum : SumOfIntegers<Input, LIMBS> {
  using Sum = SumOfIntegers<Input, LIMBS>;
  using Partial = typename Sum::Partial;
  static constexpr u32 TOP = LIMBS - 1;
  static constexpr u64 SMALL = u64(1) << 25, MARGIN = SMALL << 31;
  const Column* alarm;

  __device__ WatchedSum(const Column* column) : Sum(column), alarm(column + 1) {}

  // A plain store would be a branch, and might alias whatever the loop around it keeps at hand.
  __device__ void raise_if(bool condition) const {
    asm volatile(
        "{ .reg .pred p; setp.ne.u32 p, %0, 0; @p st.global.u32 [%1], 1; }" ::"r"(u32(condition)),
        "l"(__cvta_generic_to_global(alarm->per_row)));
  }

  static __device__ bool is_in_margin(u64 sum) {
    return LIMBS == 1 && sum - (TOP_BIT<u64> - MARGIN) < 2 * MARGIN;
  }

  __device__ Partial merge(Partial a, Partial b) const {
    Partial sum = Sum::merge(a, b);
    raise_if(sum_wrapped(a.limbs[TOP], b.limbs[TOP], sum.limbs[TOP]));
    return sum;
  }

  __device__ void put(u64* cell, Partial partial) const {
    raise_if(is_in_margin(partial.limbs[0]));
    Sum::put(cell, partial);
  }

  // The lower words are unsigned and pass on every carry, so only the highest can wrap.
  __device__ void add(SharedCell cell, Partial partial) const {
    bool carry = Sum::add_word(cell.word<u32>(0), u32(partial.limbs[0]), false);
    if constexpr (LIMBS == 2) {
      carry = Sum::add_word(cell.word<u32>(1), u32(partial.limbs[0] >> 32), carry);
      if (partial.limbs[1] + carry == 0) return;
      carry = Sum::add_word(cell.word<u32>(2), u32(partial.limbs[1]), carry);
    }
    add_highest(cell.word<u32>(2 * TOP + 1), u32(partial.limbs[TOP] >> 32), carry);
  }

  // A term that stands for several `rows` is small at that many times the size.
  __device__ void add(u64* cell, Partial partial, u32 rows = 1) const {
    u64 low = partial.limbs[0], small = SMALL * rows;
    if constexpr (LIMBS == 2) {
      add_highest(cell + 1, partial.limbs[1], Sum::add_word(cell, low, false));
    } else if (low + small >= 2 * small) {
      raise_if(is_in_margin(add_highest(cell, low, false)));
    } else if (low != 0) {
      // Written as an atomicAdd, this could be merged with the one that is waited for.
      asm volatile("red.global.add.u64 [%0], %1;" ::"l"(__cvta_generic_to_global(cell)), "l"(low));
    }
  }

  // Returns the sum, or 0 if there was nothing to add.
  template <class Word>
  __device__ Word add_highest(Word* word, Word term, bool carry) const {
    Word addend = term + carry;
    if (addend == 0) return 0;
    Word before = atomicAdd(word, addend), sum = before + addend;
    raise_if(sum_wrapped(before, term, sum));
    return sum;
  }
};

// Adds a partial result to a cell that gets at most one for every `rows` rows of the column.
template <class State, class Partial>
__device__ inline void add_seldom(const State& state, u64* cell, Partial partial, u32) {
  state.add(cell, partial);
}

template <class Input, u32 LIMBS, class Partial>
__device__ inline void add_seldom(const WatchedSum<Input, LIMBS>& sum, u64* cell, Partial partial,
                                  u32 rows) {
  sum.add(cell, partial, rows);
}
