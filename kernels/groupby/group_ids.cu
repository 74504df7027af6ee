// Numbers the distinct keys of any selection of rows, and other work on keys of any kind.
#include "groupby/row_table.cuh"
#include "long/pieces.cuh"

// Positions are below 2^31 - 1, which leaves the top bit of a word free.
constexpr u32 REFERENCE = TOP_BIT<u32>;

// A thread a position. Writes a row of each group to `representatives`. For each position, `ids`
// gets the group if the position claimed it, else a reference to the position that did.
KERNEL(find_groups) {
  u32 position = thread_index();
  u32 row = position < selection.count ? selection.row(position) : 0;
  bool grouped = position < selection.count && !keys.drops(row);
  auto row_at = [=](u32 other) { return selection.row(other); };
  u32 owner = table.join(keys.table(), grouped, position, row, row_at).owner;
  u32 group = claim(groups, owner == position);
  if (owner == position) representatives[group] = row;
  if (position < selection.count) ids[position] = owner == position ? group : owner | REFERENCE;
}

// Replaces each reference that find_groups left by the group of the position that it refers to.
KERNEL(resolve_ids) {
  u32 position = thread_index();
  if (position >= count) return;
  u32 id = ids[position];
  if (id != NO_GROUP && id & REFERENCE) ids[position] = ids[id & ~REFERENCE];
}

// Marks the positions whose key falls in one of `slices` equal parts of the hash values.
KERNEL(mark_slice) {
  u64 position = thread_index();
  bool inside =
      position < selection.count &&
      __umulhi(mix(hash_row(keys.table(), selection.row(position)) + seed), slices) == slice;
  store_validity(marks, position, selection.count, inside);
}

// Marks each row whose key differs from that of the row before.
KERNEL(mark_runs) {
  u64 row = thread_index();
  bool starts = row < rows && (row == 0 || compare_rows(keys.table(), row - 1, row) != 0);
  store_validity(marks, row, rows, starts);
}

// Sets `seen[0]` if some key is not above the one before it, and `seen[1]` if one is not below.
KERNEL(check_key_order) {
  u64 row = thread_index() + 1;
  i32 order = row < rows ? compare_rows(keys.table(), row - 1, row) : 0;
  bool not_above = __syncthreads_or(row < rows && order >= 0);
  bool not_below = __syncthreads_or(row < rows && order <= 0);
  if (threadIdx.x == 0 && not_above) seen[0] = 1;
  if (threadIdx.x == 0 && not_below) seen[1] = 1;
}

// Gives each row the highest `bits` of the hash of its key.
KERNEL(hash_keys) {
  u64 row = thread_index();
  if (row >= rows) return;
  u64 hash = 1;
#pragma unroll 1
  for (const KeyColumn& key : keys) {
    // A string counts as the UINT64 of its digest does, which stands in for it among long ones.
    const bool is_string = key.encoding == Encoding::String && key.column.is_valid(row);
    hash = is_string ? mix(hash ^ digest(key.column.string(row))) : key.hash(hash, row);
  }
  buckets[row] = mix(hash ^ mix(seed + 1)) >> (64 - bits);
}
