// Radix partitioning by hash. A block orders a tile of records by partition in shared memory, and
// writes each partition's part as one run.
//
// The host defines SCATTER_ROWS (of a thread); BY_ID: whether the keys are group ids, by position;
// and SKIMS: whether there are heavy keys.
#pragma once
#include "groupby/skim.cuh"

constexpr u32 TILE = SCATTER_THREADS * SCATTER_ROWS;
constexpr u32 SKIPPED = ~0u;

struct Fan {
  FIELDS(Fan);
};

// `hashes[i]` is that of `records[i]`, which is wanted if bit `i` of `wanted` is set.
__device__ inline void scatter_tile(const Record* records, const u32* hashes, u32 wanted, Fan fan,
                                    u32 parent, const Partitions& target, Progress* progress) {
  constexpr u32 SHARE = MOST_CHILDREN / SCATTER_THREADS;
  u32 children = fan.children, first_child = parent * children;
  Unit* tile = reinterpret_cast<Unit*>(shared_memory);
  u16* child_at = reinterpret_cast<u16*>(tile + TILE * UNITS);
  u32* offsets = reinterpret_cast<u32*>(child_at + TILE);
  u32* destinations = offsets + children;

  for (u32 child = threadIdx.x; child < children; child += SCATTER_THREADS) offsets[child] = 0;
  __syncthreads();
  u32 places[SCATTER_ROWS];  // The child, and the rank within it.
#pragma unroll
  for (u32 i = 0; i < SCATTER_ROWS; ++i) {
    u32 child = __umulhi(hashes[i], fan.partitions) - first_child;
    if (wanted >> i & 1) places[i] = child << 16 | atomicAdd(offsets + child, 1);
  }
  __syncthreads();

  // Claims room in the partitions now, and needs the answers only once the tile is in order.
  u32 counts[SHARE], claimed[SHARE], own_total = 0;
#pragma unroll
  for (u32 i = 0; i < SHARE; ++i) {
    u32 child = threadIdx.x + i * SCATTER_THREADS;
    counts[i] = child < children ? offsets[child] : 0;
    claimed[i] = counts[i] ? atomicAdd(target.sizes + first_child + child, counts[i]) : 0;
    own_total += counts[i];
  }
  Prefix prefix = tile_prefix_sum(own_total);
#pragma unroll
  for (u32 i = 0, offset = prefix.before; i < SHARE; offset += counts[i++]) {
    if (counts[i]) offsets[threadIdx.x + i * SCATTER_THREADS] = offset;
  }
  __syncthreads();
#pragma unroll
  for (u32 i = 0; i < SCATTER_ROWS; ++i) {
    if (!(wanted >> i & 1)) continue;
    u32 slot = offsets[places[i] >> 16] + u16(places[i]);
    records[i].store(tile + slot * UNITS);
    child_at[slot] = places[i] >> 16;
  }
#pragma unroll
  for (u32 i = 0, offset = prefix.before; i < SHARE; offset += counts[i++]) {
    if (!counts[i]) continue;
    u32 child = threadIdx.x + i * SCATTER_THREADS, start = target.start(first_child + child);
    bool fits = claimed[i] + counts[i] <= target.start(first_child + child + 1) - start;
    if (!fits) progress->overflowed = 1;
    // Biased by a tile, so that no true destination can look like the mark.
    destinations[child] = fits ? start + claimed[i] + TILE - offset : SKIPPED;
  }
  __syncthreads();

#pragma unroll 4
  for (u32 unit = threadIdx.x; unit < u32(prefix.total) * UNITS; unit += SCATTER_THREADS) {
    u32 slot = unit / UNITS, destination = destinations[child_at[slot]];
    if (destination != SKIPPED) target.record(destination + slot - TILE)[unit % UNITS] = tile[unit];
  }
}

// Sets a bit for one key in 2^WATCH_BITS, which says how many groups there are far better than a
// sample of rows can.
__device__ inline void watch(u32* sketch, u32 low_hash) {
  if (low_hash % (1 << WATCH_BITS) != 0) return;
  u32 index = low_hash >> WATCH_BITS;
  atomicOr(sketch + index / 32, 1u << index % 32);
}

// The first level, from the columns.
KERNEL(scatter_rows, __launch_bounds__(SCATTER_THREADS, 2)) {
  u32 first = blockIdx.x * TILE + threadIdx.x, count = selection.count;
  auto position = [=](u32 i) { return min(first + i * SCATTER_THREADS, count - 1); };
  u32 numbers[SCATTER_ROWS], hashes[SCATTER_ROWS] = {}, wanted = 0, too_long = 0, cut = 0;
  Record records[SCATTER_ROWS];
#pragma unroll
  for (u32 i = 0; i < SCATTER_ROWS; ++i) numbers[i] = selection.row(position(i));
#pragma unroll
  for (u32 i = 0; i < SCATTER_ROWS; ++i) {
    Row row;
    row.load(inputs, numbers[i]);
    cut |= records[i].pack(reader.load(BY_ID ? position(i) : numbers[i]), numbers[i], row) << i;
  }
  auto hash_record = [&](u32 i) {
    u64 hash = records[i].key().wide_hash(fan.seed);
    hashes[i] = hash >> 32;
    watch(sketch, hash);
  };
#pragma unroll
  for (u32 i = 0; i < SCATTER_ROWS; ++i) {
    Key key = records[i].key();
    bool dropped = BY_ID ? key.words[0] == NO_GROUP : reader.drops(numbers[i]);
    if (dropped || first + i * SCATTER_THREADS >= count) continue;
    wanted |= u32(reader.fits(key)) << i;
    too_long |= u32(!reader.fits(key)) << i;
    if (!SKIMS) hash_record(i);
  }
  if (cut & wanted) progress->too_wide = 1;
  misses.list<SCATTER_ROWS>(too_long, [&](u32 i) { return numbers[i]; });
  u32 used_bytes = TILE * (4 * RECORD_WORDS + 2) + 8 * u32(fan.children);
  Skimmer& skimmer = *reinterpret_cast<Skimmer*>(shared_memory + (used_bytes + 15) / 16);
  if constexpr (SKIMS) {
    skimmer.start(reader, heavy);
    wanted = skimmer.take<SCATTER_ROWS>(inputs, heavy, records, wanted);
#pragma unroll
    for (u32 i = 0; i < SCATTER_ROWS; ++i) {
      if (wanted >> i & 1) hash_record(i);
    }
  }
  scatter_tile(records, hashes, wanted, fan, 0, target, progress);
  if constexpr (SKIMS) skimmer.finish(inputs, heavy, TILE);
}

// The second level: `tiles` blocks for each parent.
KERNEL(scatter_records, __launch_bounds__(SCATTER_THREADS, 2)) {
  u32 parent = blockIdx.x / tiles, size = source.sizes[parent], start = source.start(parent);
  u32 first = blockIdx.x % tiles * TILE;
  if (first >= size) return;
  u32 hashes[SCATTER_ROWS], wanted = 0;
  Record records[SCATTER_ROWS];
#pragma unroll
  for (u32 i = 0; i < SCATTER_ROWS; ++i) {
    u32 index = first + i * SCATTER_THREADS + threadIdx.x;
    records[i].load(source.record(start + min(index, size - 1)));
    wanted |= u32(index < size) << i;
  }
#pragma unroll
  for (u32 i = 0; i < SCATTER_ROWS; ++i) hashes[i] = records[i].key().wide_hash(fan.seed) >> 32;
  scatter_tile(records, hashes, wanted, fan, parent, target, progress);
}
