// Sums over any range of sorted items in a few steps, however long the range is. A node of level
// l sums 16^l items, from a multiple of that.
//
// An item is a Key: a value's ordered bits, or a centroid's mean above the bits of its weight.
#pragma once
#include "pieces/piece.cuh"

constexpr bool IS_WEIGHTED = sizeof(Key) == 16;

__device__ inline u64 ordered_mean(Key item) { return item >> (IS_WEIGHTED ? 64 : 0); }
__device__ inline f64 mean_of(Key item) { return float_of_ordered<f64>(ordered_mean(item)); }

struct alignas(16) Sums {
  f64 weight, total;
};
static_assert(sizeof(Sums) == SUMS_BYTES);

struct Pyramid {
  FIELDS(Pyramid);

  __device__ Sums node(u32 level, u32 first_item) const {
    if (level > 0) return levels[level - 1][first_item >> FAN_BITS * level];
    Key item = items[first_item];
    f64 weight = IS_WEIGHTED ? bit_cast<f64>(u64(item)) : 1;
    return {weight, weight * mean_of(item)};
  }

  // Of the largest node that starts at `start` and ends by `end`.
  __device__ static u32 level_at(u32 start, u32 end) {
    return min(u32(__ffs(start) - 1), u32(31 - __clz(end - start))) / FAN_BITS;
  }

  __device__ Sums over(u32 start, u32 end) const {
    Sums sums{};
    while (start < end) {
      u32 level = level_at(start, end);
      Sums part = node(level, start);
      sums = {sums.weight + part.weight, sums.total + part.total};
      start += 1 << FAN_BITS * level;
    }
    return sums;
  }

  // The first item whose middle lies at or past this much weight. It never falls as `weight` rises,
  // however the sums were rounded.
  __device__ u32 reach(u32 start, u32 end, f64 weight) const {
    f64 before = 0;
    for (u32 highest = ~0u; start < end;) {
      u32 level = min(level_at(start, end), highest), next = start + (1 << FAN_BITS * level);
      f64 own = node(level, start).weight;
      if (before + (level > 0 ? own : own / 2) < weight) {
        before += own;
        start = next;
      } else if (level > 0) {
        end = next;
        highest = level - 1;
      } else {
        break;
      }
    }
    return start;
  }
};

// A thread a node.
KERNEL(sum_level) {
  const u64 index = thread_index();
  if (index >= nodes) return;
  Sums sums{};
#pragma unroll
  for (u32 child = 0; child < 1 << FAN_BITS; ++child) {
    Sums part = pyramid.node(level - 1, ((index << FAN_BITS) + child) << FAN_BITS * (level - 1));
    sums = {sums.weight + part.weight, sums.total + part.total};
  }
  pyramid.levels[level - 1][index] = sums;
}
