// Numbers the distinct keys of any selection of rows, and other work on keys of any kind.
#include "groupby/row_table.cuh"

// Positions are below 2^31 - 1, which leaves the top bit of a word free.
constexpr u32 REFERENCE = TOP_BIT<u32>;

// A thread a position. Writes a row of each group to `representatives`. For each position, `ids`
// gets the group if the position claimed it, else a reference to the position that did.
extern "C" __global__ void find_groups(const __grid_constant__ GroupingKeys keys,
                                       Selection selection, RowTable table, u32* groups,
                                       u32* representatives, u32* ids) {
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
extern "C" __global__ void resolve_ids(u32* ids, u32 count) {
  u32 position = thread_index();
  if (position >= count) return;
  u32 id = ids[position];
  if (id != NO_GROUP && id & REFERENCE) ids[position] = ids[id & ~REFERENCE];
}

// Marks the positions whose key falls in one of `slices` equal parts of the hash values.
extern "C" __global__ void mark_slice(const __grid_constant__ GroupingKeys keys,
                                      Selection selection, u64 seed, u32 slice, u32 slices,
                                      u32* marks) {
  u64 position = thread_index();
  bool inside =
      position < selection.count &&
      __umulhi(mix(hash_row(keys.table(), selection.row(position)) + seed), slices) == slice;
  store_validity(marks, position, selection.count, inside);
}

// Marks each row whose key differs from that of the row before.
extern "C" __global__ void mark_runs(const __grid_constant__ GroupingKeys keys, u32 rows,
                                     u32* marks) {
  u64 row = thread_index();
  bool starts = row < rows && (row == 0 || compare_rows(keys.table(), row - 1, row) != 0);
  store_validity(marks, row, rows, starts);
}

// Sets `seen[0]` if some key is not above the one before it, and `seen[1]` if one is not below.
extern "C" __global__ void check_order(const __grid_constant__ GroupingKeys keys, u32 rows,
                                       u32* seen) {
  u64 row = thread_index() + 1;
  i32 order = row < rows ? compare_rows(keys.table(), row - 1, row) : 0;
  bool not_above = __syncthreads_or(row < rows && order >= 0);
  bool not_below = __syncthreads_or(row < rows && order <= 0);
  if (threadIdx.x == 0 && not_above) seen[0] = 1;
  if (threadIdx.x == 0 && not_below) seen[1] = 1;
}
