// One stable pass of a radix partition that carries values along. Each tile's digits are counted
// first, so a block knows where its runs go and waits for no other.
//
// The host defines Value, THREADS, ITEMS (for each thread), BLOCKS (for each multiprocessor) and
// STAGING_BYTES.
#include "arrange/words.cuh"
#include "common/column.cuh"
#include "sort/digits.cuh"

constexpr u32 WARPS = THREADS / WARP;
constexpr u32 TILE = THREADS * ITEMS;
static_assert(THREADS >= DIGIT_VALUES, "each digit needs a thread of its own");
static_assert(TILE % sizeof(uint4) == 0, "every tile of words starts on a vector");

// A block for each tile, of DIGIT_VALUES threads. `counts` has all the tiles of one digit together.
// The words are padded to whole vectors.
KERNEL(count_digits) {
  __shared__ u32 tile_counts[DIGIT_VALUES];
  tile_counts[threadIdx.x] = 0;
  __syncthreads();
  const u32 first = blockIdx.x * TILE, filled = min(rows - first, TILE), mask = (1u << bits) - 1;
  words.specialized([&](Words all) {
    const u32 width = all.width, span = sizeof(uint4) / width;
    for (u32 at = threadIdx.x * span; at < filled; at += DIGIT_VALUES * span) {
      uint4 vector = *static_cast<const uint4*>(all.from(first + at).data);
      u32 quad[] = {vector.x, vector.y, vector.z, vector.w};
#pragma unroll
      for (u32 byte = 0; byte < sizeof(uint4); ++byte) {
        if (byte % width || at + byte / width >= filled) continue;
        atomicAdd(tile_counts + (quad[byte / 4] >> 8 * (byte % 4) & mask), 1);
      }
    }
  });
  __syncthreads();
  if (threadIdx.x <= mask) counts[threadIdx.x * gridDim.x + blockIdx.x] = tile_counts[threadIdx.x];
}

struct Carried {
  FIELDS(Carried);
};

struct CarriedColumns {
  FIELDS(CarriedColumns);
};

struct Staging {
  union {
    u32 counts[WARPS][DIGIT_VALUES];
    Value values[TILE];
  };
  u32 words[TILE];
  u32 slot_to_position[DIGIT_VALUES];
};
static_assert(sizeof(Staging) == STAGING_BYTES);
extern __shared__ __align__(16) u8 shared_memory[];

// Orders each column by the lowest `bits` of the words, and writes its first `kept` values, with
// the rest of each word to `later`. If `masked` has a mask, a row's bit of that joins its word at
// `valid_bit`. `starts` are the offsets of the counts.
KERNEL(scatter_tiles, __launch_bounds__(THREADS, BLOCKS)) {
  Staging& shared = *reinterpret_cast<Staging*>(shared_memory);
  const u32 first = blockIdx.x * TILE + threadIdx.x / WARP * WARP * ITEMS + lane();
  const u32 filled = min(rows - blockIdx.x * TILE, TILE), mask = (1u << bits) - 1;
  // A thread's items are WARP apart, and those from `left` on are past the end.
  const i32 left = rows - first;
  auto exists = [=](i32 i) { return i * i32(WARP) < left; };

  // Padding sorts to the end of the last tile.
  u32 own_words[ITEMS];
  words.specialized([&](Words all) {
#pragma unroll
    for (u32 i = 0; i < ITEMS; ++i) own_words[i] = exists(i) ? all.from(first).load(i * WARP) : ~0u;
  });
  const bool has_digit = threadIdx.x <= mask;
  const u32 start = has_digit ? starts[threadIdx.x * gridDim.x + blockIdx.x] : 0;
  if (has_digit && blockIdx.x == 0) digit_starts[threadIdx.x] = start;
  // There are registers for a column only once the step before is done, by when it will be in L2.
  auto prefetch = [&](u32 column) {
    const Value* values = static_cast<const Value*>(carried.columns[column].source);
    constexpr u32 LINE = 64 / sizeof(Value);
    for (u32 at = threadIdx.x * LINE; values && at < filled; at += THREADS * LINE) {
      asm volatile("prefetch.global.L2 [%0];" ::"l"(values + blockIdx.x * TILE + at));
    }
  };
  if (masked.validity) {
#pragma unroll
    for (u32 i = 0; i < ITEMS; ++i) {
      own_words[i] |= u32(exists(i) && masked.mask_bit(first + i * WARP)) << valid_bit;
    }
  }

  u32* warp_counts = shared.counts[threadIdx.x / WARP];
#pragma unroll
  for (u32 i = 0; i < DIGIT_VALUES; i += WARP) warp_counts[i + lane()] = 0;
  __syncwarp();
  u32 slots[ITEMS];
#pragma unroll
  for (u32 i = 0; i < ITEMS; ++i) slots[i] = rank_in_warp(own_words[i] & mask, warp_counts);
  __syncthreads();

  prefetch(0);
  u32 run_length = 0;
  if (has_digit) {
#pragma unroll
    for (auto& counts : shared.counts) run_length += counts[threadIdx.x];
  }
  u32 slot = tile_prefix_sum(run_length).before;
  if (has_digit) {
    shared.slot_to_position[threadIdx.x] = start - slot;
#pragma unroll
    for (auto& counts : shared.counts) {
      u32 in_warp = counts[threadIdx.x];
      counts[threadIdx.x] = slot;
      slot += in_warp;
    }
  }
  __syncthreads();
#pragma unroll
  for (u32 i = 0; i < ITEMS; ++i) {
    slots[i] += warp_counts[own_words[i] & mask];
    shared.words[slots[i]] = own_words[i];
  }
  auto position = [&](u32 at) {
    return at < filled ? shared.slot_to_position[shared.words[at] & mask] + at : kept;
  };
  for (u32 column = 0; column < carried.count; ++column) {
    Column source{};
    source.per_row = carried.columns[column].source;
    Value values[ITEMS];
#pragma unroll
    for (u32 i = 0; i < ITEMS; ++i) {
      const u32 row = first + i * WARP;
      values[i] = source.per_row && exists(i) ? source.stream<Value>(row) : row;
    }
    __syncthreads();
#pragma unroll
    for (u32 i = 0; i < ITEMS; ++i) shared.values[slots[i]] = values[i];
    __syncthreads();
    if (column + 1 < carried.count) prefetch(column + 1);
    Value* __restrict__ target = static_cast<Value*>(carried.columns[column].target);
#pragma unroll
    for (u32 i = 0; i < ITEMS; ++i) {
      const u32 at = i * THREADS + threadIdx.x, to = position(at);
      if (to < kept) target[to] = shared.values[at];
    }
  }
  later.specialized([&](Words rest) {
#pragma unroll
    for (u32 i = 0; i < ITEMS; ++i) {
      const u32 at = i * THREADS + threadIdx.x, to = position(at);
      if (to < kept) rest.store(to, shared.words[at] >> bits);
    }
  });
}
