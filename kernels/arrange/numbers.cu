// Finds each row's key among the distinct keys.
//
// Every key is known to be there, so the table holds no keys: only each one's number under some
// bits of its hash. That keeps it small enough for a cache, and most rows need one load. Keys are
// compared only when two entries on a row's path have the same bits.
//
// The host defines THREADS, ITEMS (the rows of a thread) and BLOCKS (for each multiprocessor).
#include "arrange/words.cuh"
#include "groupby/row_table.cuh"

// Set in a bucket's first entry if it has a tag twice, or some key went on to the next bucket.
constexpr u32 UNCERTAIN = TOP_BIT<u32>;

// An entry is 0, or a tag above one more than a number.
struct NumberTable {
  FIELDS(NumberTable);

  __device__ u32 home(u32 hash) const { return __umulhi(hash, size); }
  __device__ u32 after(u32 bucket) const { return bucket + 1 == u32(size) ? 0 : bucket + 1; }
  __device__ u32 tag(u32 hash) const { return hash << (32 - __clz(groups)) & ~UNCERTAIN; }

  // The entry's number if it has the tag, and otherwise at least `groups`.
  __device__ u32 candidate(u32 entry, u32 hash) const {
    return ((entry & ~UNCERTAIN) ^ tag(hash)) - 1;
  }

  __device__ uint4 candidates(uint4 bucket, u32 hash) const {
    return {candidate(bucket.x, hash), candidate(bucket.y, hash), candidate(bucket.z, hash),
            candidate(bucket.w, hash)};
  }
};

__device__ inline u64 absorb(u64 hash, u64 word) {
  hash = (hash ^ word) * 0xD6E8FEB86659FD93;
  return hash ^ hash >> 32;
}

// All of a thread's loads from one column are in flight together.
template <class T, u32 COUNT>
__device__ inline void absorb_values(Column column, const u32 (&rows)[COUNT], u64* hashes) {
  constexpr u64 NULL_MARK = 0x9E3779B97F4A7C15;
  T values[COUNT];
#pragma unroll
  for (u32 i = 0; i < COUNT; ++i) values[i] = column.stream<T>(rows[i]);
#pragma unroll
  for (u32 i = 0; i < COUNT; ++i) {
    u64 word = key_bits(values[i]);
    if constexpr (sizeof(T) == 16) word ^= absorb(NULL_MARK, values[i] >> 64);
    hashes[i] = absorb(hashes[i], column.is_valid(rows[i]) ? word : NULL_MARK);
  }
}

__device__ __noinline__ u64 absorb_string(const KeyColumn& key, u64 hash, u32 row) {
  return key.hash(hash, row);
}

template <u32 COUNT>
__device__ inline void hash_rows(KeyTable keys, const u32 (&rows)[COUNT], u32* hashes) {
  u64 wide[COUNT] = {};
#pragma unroll 1
  for (const KeyColumn& key : keys) {
    u32 width = key.width;
    if (key.encoding == Encoding::String) {
#pragma unroll
      for (u32 i = 0; i < COUNT; ++i) wide[i] = absorb_string(key, wide[i], rows[i]);
    } else if (key.encoding == Encoding::Float) {
      if (width == 4) absorb_values<f32>(key.column, rows, wide);
      if (width == 8) absorb_values<f64>(key.column, rows, wide);
    } else {
      if (width == 1) absorb_values<u8>(key.column, rows, wide);
      if (width == 2) absorb_values<u16>(key.column, rows, wide);
      if (width == 4) absorb_values<u32>(key.column, rows, wide);
      if (width == 8) absorb_values<u64>(key.column, rows, wide);
      if (width == 16) absorb_values<u128>(key.column, rows, wide);
    }
  }
#pragma unroll
  for (u32 i = 0; i < COUNT; ++i) hashes[i] = wide[i] * 0xBF58476D1CE4E5B9 >> 32;
}

// A thread for each distinct key. The table starts out zeroed.
KERNEL(enter_numbers) {
  if (thread_index() >= table.groups) return;
  u32 number[] = {u32(thread_index())}, hash;
  hash_rows(distinct.table(), number, &hash);
  for (u32 at = table.home(hash);; at = table.after(at)) {
    u32* entries = reinterpret_cast<u32*>(table.buckets + at);
    for (u32 i = 0; i < 4; ++i) {
      u32 held = atomicCAS(entries + i, 0, table.tag(hash) | (number[0] + 1));
      if (held == 0) return;
      if (table.candidate(held, hash) < table.groups) atomicOr(entries, UNCERTAIN);
    }
    atomicOr(entries, UNCERTAIN);
  }
}

// Goes over a row's whole path. The last candidate needs no comparing.
__device__ inline u32 search(NumberTable table, u32 hash, KeyTable keys, u32 row,
                             KeyTable distinct) {
  u32 found = table.groups;
  for (u32 at = table.home(hash);; at = table.after(at)) {
    uint4 bucket = __ldg(table.buckets + at), left = table.candidates(bucket, hash);
#pragma unroll 1
    for (u32 i = 0; i < 4; ++i, left = {left.y, left.z, left.w, 0}) {
      if (left.x >= table.groups) continue;
      if (found < table.groups && have_same_key(keys, row, distinct, found)) return found;
      found = left.x;
    }
    if (!(bucket.x & UNCERTAIN)) return found;
  }
}

// A row that is dropped gets the number of groups.
KERNEL(look_up_numbers, __launch_bounds__(THREADS, BLOCKS)) {
  const u32 first = blockIdx.x * THREADS * ITEMS + threadIdx.x, groups = table.groups;
  u32 rows[ITEMS], hashes[ITEMS], found[ITEMS], in_doubt = 0;
#pragma unroll
  for (u32 i = 0; i < ITEMS; ++i) rows[i] = min(first + i * THREADS, count - 1);
  hash_rows(keys.table(), rows, hashes);
  uint4 buckets[ITEMS];
#pragma unroll
  for (u32 i = 0; i < ITEMS; ++i) buckets[i] = __ldg(table.buckets + table.home(hashes[i]));
#pragma unroll
  for (u32 i = 0; i < ITEMS; ++i) {
    uint4 each = table.candidates(buckets[i], hashes[i]);
    found[i] = min(min(each.x, each.y), min(each.z, each.w));
    in_doubt |= buckets[i].x / UNCERTAIN << i;
  }
  if (keys.dropping) {
#pragma unroll
    for (u32 i = 0; i < ITEMS; ++i) {
      if (!keys.drops(rows[i])) continue;
      found[i] = groups;
      in_doubt &= ~(1u << i);
    }
  }
  // The lanes settle their first doubts together, whichever of their rows those are about.
  for (; in_doubt; in_doubt &= in_doubt - 1) {
    u32 item = __ffs(in_doubt) - 1, hash = 0;
#pragma unroll
    for (u32 i = 0; i < ITEMS; ++i) hash = i == item ? hashes[i] : hash;
    u32 row = min(first + item * THREADS, count - 1);
    u32 number = search(table, hash, keys.table(), row, distinct.table());
#pragma unroll
    for (u32 i = 0; i < ITEMS; ++i) found[i] = i == item ? number : found[i];
  }
  __syncwarp();
  numbers.specialized([&](Words all) {
#pragma unroll
    for (u32 i = 0; i < ITEMS; ++i) {
      if (first + i * THREADS < count) all.from(first).store(i * THREADS, found[i]);
    }
  });
}
