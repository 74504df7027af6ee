// One round of a sample sort, for all large pieces at once. A sample of each piece gives it
// splitters. Keys that equal a splitter are ties, and are only counted, so every round makes
// progress whatever the data. The keys between two splitters are a bucket, which becomes a piece of
// the next round if it is wanted.
//
// The including file defines Goal, with these methods:
//   note_valid(piece, count)  A whole segment has this many valid rows.
//   wants(piece)              Whether a bucket's keys are needed.
//   settle(ties, key)         The ranks of `ties` all hold this key.
#pragma once
#include "pieces/team.cuh"

static_assert(THREADS <= 1 << (SIZE_CLASSES - 1));
// A large piece gets a bucket for about this many keys, and at most THREADS buckets.
constexpr u32 KEYS_PER_BUCKET = 256;
constexpr u32 UNWANTED = ~0u;

struct LargePiece {
  Piece piece;
  u32 first_tile, first_bucket, buckets;
};
static_assert(sizeof(LargePiece) == LARGE_PIECE_BYTES);

struct Tally {
  FIELDS(Tally);
};

struct Lists {
  FIELDS(Lists);
};

struct Round {
  FIELDS(Round);
};

// Lists each thread's piece, unless it is empty. The whole block must call this.
__device__ inline void enlist(const Lists& lists, Piece piece) {
  __shared__ u32 places[SIZE_CLASSES];
  if (threadIdx.x < SIZE_CLASSES) places[threadIdx.x] = 0;
  __syncthreads();
  bool is_small = piece.length > 0 && piece.length <= TILE;
  u32 size_class = 32 - __clz((piece.length - 1) / HELD_KEYS);
  u32 place = is_small ? atomicAdd(places + size_class, 1) : 0;
  __syncthreads();
  if (threadIdx.x < SIZE_CLASSES && places[threadIdx.x]) {
    places[threadIdx.x] = atomicAdd(lists.tally->small + threadIdx.x, places[threadIdx.x]);
  }
  __syncthreads();
  if (is_small) lists.small[size_class][places[size_class] + place] = piece;
  if (piece.length > TILE) {
    u32 buckets = 1u << (32 - __clz((piece.length - 1) / KEYS_PER_BUCKET));
    buckets = min(max(buckets, WARP), THREADS);
    lists.large[atomicAdd(&lists.tally->large, 1)] = {
        piece, atomicAdd(&lists.tally->tiles, (piece.length + TILE - 1) / TILE),
        atomicAdd(&lists.tally->buckets, buckets), buckets};
  }
}

// A thread a segment.
KERNEL(enlist_segments, __launch_bounds__(THREADS)) {
  u64 segment = thread_index();
  Piece piece{};
  if (segment < segments) {
    piece = {offsets[segment], offsets[segment + 1] - offsets[segment], u32(segment), 0};
  }
  enlist(lists, piece);
}

// A block a piece.
KERNEL(choose_splitters, __launch_bounds__(THREADS)) {
  const LargePiece large = round.pieces[blockIdx.x];
  for (u32 tile = threadIdx.x; tile * TILE < large.piece.length; tile += THREADS) {
    round.tile_owners[large.first_tile + tile] = blockIdx.x;
  }
  if (threadIdx.x >= large.buckets) return;
  const Team team{large.buckets, large.buckets};
  // One row from each of as many equal stretches as there are samples.
  const u32 sample_bits = __ffs(team.size * HELD_KEYS) - 1;
  Key keys[HELD_KEYS];
  u32 valid = round.source.load(large.piece, keys, [&](u32 item) {
    u32 sample = threadIdx.x * HELD_KEYS + item;
    u64 point = u64(sample) << 32 | mix(seed + u64(blockIdx.x) * TILE + sample) >> 32;
    return __umulhi(u32(point >> sample_bits), large.piece.length);
  });
  team.sort(keys);
  u32 samples = team.sum(__popc(valid)), above = threadIdx.x + 1;
  round.splitters[large.first_bucket + threadIdx.x] =
      above < team.size ? team.sorted(above * samples / team.size) : LARGEST_KEY;
}

// A block's share of a large piece.
struct Tile {
  LargePiece large;
  u32 first;  // Within the piece.

  __device__ explicit Tile(const Round& round)
      : large(round.pieces[round.tile_owners[blockIdx.x]]),
        first((blockIdx.x - large.first_tile) * TILE) {}

  __device__ bool has_bucket() const { return threadIdx.x < large.buckets; }
  __device__ u32 own_bucket() const { return large.first_bucket + threadIdx.x; }

  // Loads the keys and finds their buckets. Returns a bit for each valid key, and sets one in
  // `tied` for each key that is its bucket's splitter. `tree` holds 2 * THREADS keys. Includes a
  // barrier.
  __device__ u32 classify(const Round& round, Key* tree, Key (&keys)[HELD_KEYS],
                          u32 (&buckets)[HELD_KEYS], u32& tied) const {
    u32 valid = round.source.load(large.piece, keys,
                                  [&](u32 item) { return first + item * THREADS + threadIdx.x; });
    // Level by level, as a heap is, since a binary search of a sorted array stays in one bank. The
    // leaves are the splitters in order.
    if (has_bucket()) {
      Key splitter = round.splitters[own_bucket()];
      u32 leaf = large.buckets + threadIdx.x;
      tree[leaf] = splitter;
      tree[(leaf + 1) >> __ffs(leaf + 1)] = splitter;
    }
    __syncthreads();
#pragma unroll
    for (u32& node : buckets) node = 1;
#pragma unroll 1
    for (u32 nodes = 1; nodes < large.buckets; nodes *= 2) {
#pragma unroll
      for (u32 i = 0; i < HELD_KEYS; ++i)
        buckets[i] = 2 * buckets[i] + (tree[buckets[i]] < keys[i]);
    }
    tied = 0;
#pragma unroll
    for (u32 i = 0; i < HELD_KEYS; ++i) {
      tied |= u32(tree[buckets[i]] == keys[i]) << i;
      buckets[i] -= large.buckets;
    }
    return valid;
  }
};

// A block a tile.
KERNEL(count_buckets, __launch_bounds__(THREADS, 1024 / THREADS)) {
  Key* tree = shared_keys;
  u32* counts = reinterpret_cast<u32*>(tree + 2 * THREADS);
  const Tile tile(round);
  counts[threadIdx.x] = counts[THREADS + threadIdx.x] = 0;
  Key keys[HELD_KEYS];
  u32 buckets[HELD_KEYS], tied;
  u32 valid = tile.classify(round, tree, keys, buckets, tied);
#pragma unroll
  for (u32 i = 0; i < HELD_KEYS; ++i) {
    if (valid >> i & 1) atomicAdd(counts + (tied >> i & 1) * THREADS + buckets[i], 1);
  }
  __syncthreads();
  if (u32 size = counts[threadIdx.x]) atomicAdd(round.sizes + tile.own_bucket(), size);
  if (u32 ties = counts[THREADS + threadIdx.x]) atomicAdd(round.ties + tile.own_bucket(), ties);
}

// A block a piece, and a thread a bucket. Settles the ties, and lists the wanted buckets.
KERNEL(plan_buckets, __launch_bounds__(THREADS)) {
  __shared__ u32 first_key;
  const LargePiece large = round.pieces[blockIdx.x];
  const bool has_bucket = threadIdx.x < large.buckets;
  const u32 bucket = large.first_bucket + threadIdx.x;
  const u32 size = has_bucket ? round.sizes[bucket] : 0, ties = has_bucket ? round.ties[bucket] : 0;
  const Prefix ranks = block_prefix_sum(size + ties);
  if (round.source.is_first_round && threadIdx.x == 0) goal.note_valid(large.piece, ranks.total);
  __syncthreads();

  Piece piece{0, size, large.piece.segment, large.piece.rank + u32(ranks.before)};
  if (ties) goal.settle({0, ties, piece.segment, piece.rank + size}, round.splitters[bucket]);
  if (size && !goal.wants(piece)) piece.length = 0;
  const Prefix moved = block_prefix_sum(piece.length);
  if (threadIdx.x == 0) first_key = atomicAdd(&next.tally->keys, u32(moved.total));
  __syncthreads();
  piece.start = first_key + moved.before;
  if (has_bucket) {
    round.sizes[bucket] = piece.length ? piece.start : UNWANTED;
    round.tie_ranks[bucket] = piece.rank + size;
  }
  enlist(next, piece);
}

// A block a tile. The keys are put in bucket order in shared memory, so they leave in runs.
KERNEL(move_buckets, __launch_bounds__(THREADS, 1024 / THREADS)) {
  Key *tree = shared_keys, *staged = tree + 2 * THREADS;
  u32 *slots = reinterpret_cast<u32*>(staged + TILE), *slot_to_place = slots + THREADS;
  u16* staged_buckets = reinterpret_cast<u16*>(slot_to_place + THREADS);
  const Tile tile(round);
  slots[threadIdx.x] = 0;
  slot_to_place[threadIdx.x] = tile.has_bucket() ? round.sizes[tile.own_bucket()] : UNWANTED;
  Key keys[HELD_KEYS];
  u32 buckets[HELD_KEYS], tied;
  u32 moving = tile.classify(round, tree, keys, buckets, tied);
  moving &= ~tied;
  // The high half of each of `buckets` takes the key's place among the tile's keys of that bucket.
#pragma unroll
  for (u32 i = 0; i < HELD_KEYS; ++i) {
    if (slot_to_place[buckets[i]] == UNWANTED) moving &= ~(1 << i);
    if (moving >> i & 1) buckets[i] |= atomicAdd(slots + buckets[i], 1) << 16;
  }
  __syncthreads();
  const u32 size = slots[threadIdx.x];
  const u32 place = size ? atomicAdd(round.sizes + tile.own_bucket(), size) : 0;
  const Prefix prefix = block_prefix_sum(size);
  slots[threadIdx.x] = prefix.before;
  __syncthreads();
#pragma unroll
  for (u32 i = 0; i < HELD_KEYS; ++i) {
    if (moving >> i & 1) {
      u32 slot = slots[u16(buckets[i])] + (buckets[i] >> 16);
      staged[slot] = keys[i];
      staged_buckets[slot] = buckets[i];
    }
  }
  slot_to_place[threadIdx.x] = place - u32(prefix.before);
  __syncthreads();
#pragma unroll
  for (u32 i = 0; i < HELD_KEYS; ++i) {
    u32 slot = i * THREADS + threadIdx.x;
    if (slot < u32(prefix.total)) moved[slot_to_place[staged_buckets[slot]] + slot] = staged[slot];
  }
}
