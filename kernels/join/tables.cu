// Builds the tables that find a row by its key, and probes them.
#include "groupby/row_table.cuh"

constexpr u32 NO_MATCH = TOP_BIT<u32>;

// An INT32 or INT64 column.
struct WordKeys {
  FIELDS(WordKeys);

  __device__ i64 at(u32 row) const { return is_wide ? column.at<i64>(row) : column.at<i32>(row); }

  // False past the end.
  __device__ bool is_valid(u64 row) const { return row < rows && column.is_valid(row); }
};

// A thread's rows are a block apart, and all their loads are in flight together.
struct Tile {
  u32 first = blockIdx.x * JOIN_THREADS * JOIN_ITEMS + threadIdx.x;
  i64 keys[JOIN_ITEMS];
  u32 valid = 0;

  __device__ u32 row(u32 item) const { return first + item * JOIN_THREADS; }
  __device__ bool is_valid(u32 item) const { return valid >> item & 1; }

  template <class T>
  __device__ void load(WordKeys from) {
#pragma unroll
    for (u32 i = 0; i < JOIN_ITEMS; ++i) {
      keys[i] = from.column.stream<T>(min(row(i), u32(from.rows) - 1));
    }
  }

  __device__ Tile(WordKeys from) {
    from.is_wide ? load<i64>(from) : load<i32>(from);
#pragma unroll
    for (u32 i = 0; i < JOIN_ITEMS; ++i) valid |= u32(from.is_valid(row(i))) << i;
  }

  __device__ void store(const u32* matches, u32 rows, u32* found, u32* mask) const {
#pragma unroll
    for (u32 i = 0; i < JOIN_ITEMS; ++i) {
      u32 match = is_valid(i) ? matches[i] : NO_MATCH;
      if (row(i) < rows) __stcs(found + row(i), match);
      store_validity(mask, row(i), rows, match != NO_MATCH);
    }
  }
};

// Adds up a number of each of the block's threads.
__device__ inline void add_to(u32* total, u32 own) {
  u32 sum = block_prefix_sum(own).total;
  if (threadIdx.x == 0 && sum > 0) atomicAdd(total, sum);
}

// `bounds` starts out zeroed. It gets the complement of the least key's ordered bits, and then the
// greatest key's.
KERNEL(find_range, __launch_bounds__(JOIN_THREADS)) {
  Tile tile(keys);
  u64 below = 0, above = 0;
#pragma unroll
  for (u32 i = 0; i < JOIN_ITEMS; ++i) {
    if (!tile.is_valid(i)) continue;
    u64 bits = ordered_bits(tile.keys[i]);
    below = max(below, ~bits);
    above = max(above, bits);
  }
  for (u32 distance = 1; distance < WARP; distance *= 2) {
    below = max(below, shuffle(below, lane() ^ distance));
    above = max(above, shuffle(above, lane() ^ distance));
  }
  __shared__ u64 of_warps[2][JOIN_THREADS / WARP];
  if (lane() < 2) of_warps[lane()][threadIdx.x / WARP] = lane() ? above : below;
  __syncthreads();
  if (threadIdx.x >= 2) return;
  u64 greatest = 0;
  for (u64 bits : of_warps[threadIdx.x]) greatest = max(greatest, bits);
  raise(bounds + threadIdx.x, greatest);
}

// A key outside the span has the place after the last, which is always empty.
struct KeySpan {
  FIELDS(KeySpan);

  __device__ u64 place(i64 key) const { return min(u64(key) - u64(least), size); }
};

// The keys that enter a table: a column's own, or its valid ones partition by partition.
struct Entering {
  FIELDS(Entering);

  __device__ u32 row(u32 at) const { return rows ? rows[at] : at; }
};

// A slot holds its row with NO_MATCH flipped, so that zeros are empty. Any row of a key may win.
KERNEL(fill_direct) {
  u64 at = thread_index();
  if (from.keys.is_valid(at)) slots[span.place(from.keys.at(at))] = from.row(at) ^ NO_MATCH;
}

KERNEL(count_direct, __launch_bounds__(JOIN_THREADS)) {
  u64 first = u64(blockIdx.x) * JOIN_THREADS * JOIN_ITEMS + threadIdx.x;
  u32 filled = 0;
#pragma unroll
  for (u32 i = 0; i < JOIN_ITEMS; ++i) {
    filled += slots[min(first + i * JOIN_THREADS, span.size)] != 0;
  }
  add_to(distinct, filled);
}

// Without slots, the rows are in the order of their keys.
KERNEL(probe_direct, __launch_bounds__(JOIN_THREADS)) {
  Tile tile(keys);
  u32 matches[JOIN_ITEMS];
#pragma unroll
  for (u32 i = 0; i < JOIN_ITEMS; ++i) {
    u64 place = span.place(tile.keys[i]);
    u32 own = place < span.size ? u32(place) : NO_MATCH;
    matches[i] = slots ? __ldg(slots + place) ^ NO_MATCH : own;
  }
  tile.store(matches, keys.rows, found, mask);
}

// An entry has the bits of 32 keys, and then the count of all the keys before them. This gives one
// more than a key's rank, or 0 if its bit is not set.
__device__ inline u32 rank_of(uint2 entry, u64 place) {
  u32 through = entry.x << (WARP - 1 - place % WARP);
  return through & TOP_BIT<u32> ? entry.y + __popc(through) : 0;
}

KERNEL(fill_bitmap) {
  u64 row = thread_index();
  if (!keys.is_valid(row)) return;
  u64 place = span.place(keys.at(row));
  u32 *word = &entries[place / WARP].x, bit = 1u << place % WARP;
  if (!(__ldcg(word) & bit)) atomicOr(word, bit);
}

KERNEL(count_bitmap) {
  if (thread_index() < count) sizes[thread_index()] = __popc(entries[thread_index()].x);
}

KERNEL(rank_bitmap) {
  if (thread_index() < count) entries[thread_index()].y = starts[thread_index()];
}

KERNEL(place_rows) {
  u64 row = thread_index();
  if (!keys.is_valid(row)) return;
  u64 place = span.place(keys.at(row));
  rows[rank_of(entries[place / WARP], place) - 1] = row;
}

KERNEL(probe_bitmap, __launch_bounds__(JOIN_THREADS)) {
  Tile tile(keys);
  u32 matches[JOIN_ITEMS];
#pragma unroll
  for (u32 i = 0; i < JOIN_ITEMS; ++i) {
    u64 place = span.place(tile.keys[i]);
    matches[i] = rank_of(__ldg(entries + place / WARP), place);
  }
#pragma unroll
  for (u32& match : matches) match = match ? __ldg(rows + match - 1) : NO_MATCH;
  tile.store(matches, keys.rows, found, mask);
}

// The top bits of a reversible hash choose a bucket of two entries. An entry holds the other bits
// above one more than a row, which fits because there are more buckets than rows. The few keys that
// find their bucket full go to a second table of rows, whose keys are compared.
struct HashTable {
  FIELDS(HashTable);

  static __device__ u64 hash(i64 key) { return mix(key); }
  __device__ u64* bucket(u64 hash) const { return entries + 2 * (hash >> (64 - bits)); }

  // The entry's row if it has this hash, and otherwise more than any row.
  __device__ u64 row(u64 entry, u64 hash) const { return (entry ^ hash << bits) - 1; }

  __device__ u32 home(u64 hash) const { return __umulhi(u32(hash), u32(2 * keys.rows)); }
  __device__ u32 after(u32 slot) const { return slot + 1 == 2 * keys.rows ? 0 : slot + 1; }

  // Whether no other row had entered its key. A look before each atomic is a trip to memory more,
  // but spares a common key's rows from queueing at its entry.
  __device__ bool enter(i64 key, u32 own, bool looks) const {
    u64 hashed = hash(key);
    for (u32 i = 0; i < 2; ++i) {
      u64 held = looks ? __ldcg(bucket(hashed) + i) : 0;
      if (held == 0) held = atomicCAS(bucket(hashed) + i, 0, hashed << bits | (own + 1));
      if (held == 0 || row(held, hashed) < keys.rows) return held == 0;
    }
    for (u32 slot = home(hashed);; slot = after(slot)) {
      u32 held = looks ? __ldcg(overflow + slot) : 0;
      if (held == 0) held = atomicCAS(overflow + slot, 0, own + 1);
      if (held == 0 || keys.at(held - 1) == key) return held == 0;
    }
  }

  __device__ u32 search_overflow(i64 key) const {
    for (u32 slot = home(hash(key));; slot = after(slot)) {
      u32 held = __ldg(overflow + slot);
      if (held == 0) return NO_MATCH;
      if (keys.at(held - 1) == key) return held - 1;
    }
  }
};

// Counts the rows that bring no new key, since there are usually none.
KERNEL(fill_hash) {
  u64 at = thread_index();
  const bool is_valid = from.keys.is_valid(at);
  const i64 key = is_valid ? from.keys.at(at) : 0;
  const bool repeats = __any_sync(ALL_LANES, shuffle(key, (lane() + 1) % WARP) == key);
  const bool is_new = is_valid && table.enter(key, from.row(at), repeats);
  u32 others = __syncthreads_count(at < from.keys.rows && !is_new);
  if (threadIdx.x == 0 && others > 0) atomicAdd(left_out, others);
}

KERNEL(probe_hash, __launch_bounds__(JOIN_THREADS, 4)) {
  Tile tile(keys);
  u32 matches[JOIN_ITEMS], in_doubt = 0;
#pragma unroll
  for (u32 i = 0; i < JOIN_ITEMS; ++i) {
    u64 hash = HashTable::hash(tile.keys[i]);
    ulonglong2 bucket = __ldg(reinterpret_cast<const ulonglong2*>(table.bucket(hash)));
    u64 row = min(table.row(bucket.x, hash), table.row(bucket.y, hash));
    matches[i] = row < table.keys.rows ? u32(row) : NO_MATCH;
    in_doubt |= u32(row >= table.keys.rows && bucket.y != 0) << i;
  }
  // The lanes settle their first doubts together, whichever of their rows those are about.
  for (in_doubt &= tile.valid; in_doubt; in_doubt &= in_doubt - 1) {
    u32 item = __ffs(in_doubt) - 1;
    i64 key = 0;
#pragma unroll
    for (u32 i = 0; i < JOIN_ITEMS; ++i) key = i == item ? tile.keys[i] : key;
    u32 match = table.search_overflow(key);
#pragma unroll
    for (u32 i = 0; i < JOIN_ITEMS; ++i) matches[i] = i == item ? match : matches[i];
  }
  __syncwarp();
  tile.store(matches, keys.rows, found, mask);
}

// Cuts a table into as many ranges as a block has threads.
struct TableParts {
  FIELDS(TableParts);

  __device__ u32 of(i64 key) const {
    return (is_hashed ? HashTable::hash(key) : span.place(key)) >> shift;
  }
};

KERNEL(count_parts, __launch_bounds__(JOIN_THREADS)) {
  __shared__ u32 counts[JOIN_THREADS];
  counts[threadIdx.x] = 0;
  Tile tile(keys);
  __syncthreads();
#pragma unroll
  for (u32 i = 0; i < JOIN_ITEMS; ++i) {
    if (tile.is_valid(i)) atomicAdd(counts + parts.of(tile.keys[i]), 1);
  }
  __syncthreads();
  if (counts[threadIdx.x] > 0) atomicAdd(totals + threadIdx.x, counts[threadIdx.x]);
}

// A block orders its rows by part first, so that it writes each part's side by side.
KERNEL(scatter_parts, __launch_bounds__(JOIN_THREADS)) {
  __shared__ i64 staged_keys[JOIN_THREADS * JOIN_ITEMS];
  __shared__ u32 staged_rows[JOIN_THREADS * JOIN_ITEMS], starts[JOIN_THREADS], moves[JOIN_THREADS];
  starts[threadIdx.x] = 0;
  Tile tile(keys);
  __syncthreads();
  u32 ranks[JOIN_ITEMS];
#pragma unroll
  for (u32 i = 0; i < JOIN_ITEMS; ++i) {
    ranks[i] = tile.is_valid(i) ? atomicAdd(starts + parts.of(tile.keys[i]), 1) : 0;
  }
  __syncthreads();
  u32 count = starts[threadIdx.x];
  Prefix prefix = tile_prefix_sum(count);
  starts[threadIdx.x] = prefix.before;
  if (count > 0) moves[threadIdx.x] = atomicAdd(cursors + threadIdx.x, count) - u32(prefix.before);
  __syncthreads();
#pragma unroll
  for (u32 i = 0; i < JOIN_ITEMS; ++i) {
    if (!tile.is_valid(i)) continue;
    u32 at = starts[parts.of(tile.keys[i])] + ranks[i];
    staged_keys[at] = tile.keys[i];
    staged_rows[at] = tile.row(i);
  }
  __syncthreads();
  for (u32 at = threadIdx.x; at < prefix.total; at += JOIN_THREADS) {
    u32 target = at + moves[parts.of(staged_keys[at])];
    parted_keys[target] = staged_keys[at];
    parted_rows[target] = staged_rows[at];
  }
}

KERNEL(fill_general) {
  u32 row = min(thread_index(), u64(rows - 1));
  bool exists = thread_index() < rows, enters = exists && !keys.drops(row);
  Membership membership = table.join(keys.table(), enters, row, row, [](u32 at) { return at; });
  u32 others = __syncthreads_count(exists && membership.owner != row);
  if (threadIdx.x == 0 && others > 0) atomicAdd(left_out, others);
}

KERNEL(probe_general) {
  u64 row = thread_index();
  u32 match = row < rows ? table.find(keys.table(), row, held.table()) : NO_GROUP;
  if (row < rows) found[row] = match == NO_GROUP ? NO_MATCH : match;
  __syncwarp();
  store_validity(mask, row, rows, match != NO_GROUP);
}
