// The fold of any span of a column, from a tree of partial results.
//
// A node folds FAN_OUT nodes of the level below, or rows. Levels lie end to end from the lowest,
// and have only full nodes. The host defines WATCHES_OVERFLOW, `Input` and `Measure`.
#pragma once
#include "window/frames.cuh"

using Partial = Measure::Partial;

struct Tree {
  FIELDS(Tree);

  __device__ Measure measure() const { return Measure(&input); }

  __device__ Item<Input::Type> load(u32 row) const {
    return {Input::at(&input, row), !Input::NULLABLE || input.mask_bit(row)};
  }

  template <class T>
  __device__ bool is_large(T value) const {
    if constexpr (IS_FLOAT<T>) {
      return fabs(f64(value)) >= ldexp(1.0, LARGE_EXPONENT) && isfinite(value);
    } else {
      using Word = Choose<sizeof(T) == 16, u128, u64>;
      Word largest = largest_term.value();
      return IS_SIGNED<T> ? Word(value) + largest > 2 * largest : Word(value) > largest;
    }
  }

  __device__ Partial lift(Item<Input::Type> item, u32 row) const {
    if constexpr (WATCHES_OVERFLOW) {
      if (item.valid && is_large(item.value)) *overflow_risk = 1;
    }
    Partial lifted = measure().lift({item.value, row, 0}), none = measure().identity();
    return item.valid ? lifted : none;
  }

  // Folds the ends of a span that lie outside whole nodes, and returns the span of those nodes.
  template <class Read>
  __device__ Span trim(Span span, Partial& sum, Read read) const {
    u32 head = min((FAN_OUT - span.start % FAN_OUT) % FAN_OUT, span.length());
    u32 tail = min(span.end % FAN_OUT, span.length() - head);
#pragma unroll 4
    for (u32 i = 0; i < head + tail; ++i) {
      sum = measure().merge(sum, read(i < head ? span.start + i : span.end - tail + (i - head)));
    }
    return {(span.start + head) / FAN_OUT, (span.end - tail) / FAN_OUT};
  }

  __device__ __noinline__ Partial fold(Span span) const {
    Partial sum = measure().identity();
    span = trim(span, sum, [&](u32 row) { return lift(load(row), row); });
    const Partial* level = nodes;
    for (u32 count = rows / FAN_OUT; span.length(); level += count, count /= FAN_OUT) {
      span = trim(span, sum, [&](u32 node) { return level[node]; });
    }
    return sum;
  }
};

// Makes `count` nodes from the rows, or from the level `below`. A few lanes share each node, so
// that their loads are adjacent.
KERNEL(build_level) {
  constexpr u32 EACH = FAN_OUT / LANES_PER_NODE;
  u64 node = thread_index() / LANES_PER_NODE;
  u32 first = min(node, u64(count - 1)) * FAN_OUT + threadIdx.x % LANES_PER_NODE;
  Partial parts[EACH];
  if (below) {
#pragma unroll
    for (u32 i = 0; i < EACH; ++i) parts[i] = below[first + i * LANES_PER_NODE];
  } else {
#pragma unroll
    for (u32 i = 0; i < EACH; ++i) {
      u32 row = first + i * LANES_PER_NODE;
      parts[i] = tree.lift(tree.load(row), row);
    }
  }
  Partial sum = parts[0];
#pragma unroll
  for (u32 i = 1; i < EACH; ++i) sum = tree.measure().merge(sum, parts[i]);
#pragma unroll
  for (u32 distance = 1; distance < LANES_PER_NODE; distance *= 2) {
    sum = tree.measure().merge(sum, shuffle(sum, lane() ^ distance));
  }
  if (node < count && threadIdx.x % LANES_PER_NODE == 0) level[node] = sum;
}
