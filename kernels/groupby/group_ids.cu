// Numbers the distinct keys of any selection of rows.
//
// A slot of the table holds the position of the first row to claim it, and keys are compared in
// the input itself. So no key is reserved, none is too long, and no thread waits for another.
#include "common/keys.cuh"
#include "groupby/selection.cuh"

// Positions are below 2^31 - 1, which leaves the top bit of a word free.
constexpr u32 MARK = TOP_BIT<u32>;

// Mirrors `Census` in `groupby/ids.rs`. All but `groups` are kept for samples only.
struct Census {
  u32 groups;
  u32 repeated_groups;
  u32 equal_neighbours;  // Rows whose next row has the same key.
  u32 longest_string;
};

// A slot is 0 when free, else one more than a position, with MARK once the group has been repeated.
struct Table {
  u32* slots;
  u64 size;
};

// Returns the slot of the row's group. `owner` becomes the position that claimed it.
__device__ inline u32* find_or_claim(Table table, KeyTable keys, Selection selection, u32 position,
                                     u32 row, u64 hash, u32& owner) {
  for (u64 index = __umul64hi(hash, table.size);; index = index + 1 == table.size ? 0 : index + 1) {
    u32* slot = table.slots + index;
    u32 held = __ldcg(slot);
    if (held == 0) held = atomicCAS(slot, 0, position + 1);
    owner = held == 0 ? position : (held & ~MARK) - 1;
    if (held == 0 || compare_rows(keys, row, selection.row(owner)) == 0) return slot;
  }
}

__device__ inline bool has_null(KeyTable keys, u32 row) {
  bool found = false;
#pragma unroll 1
  for (const KeyColumn& key : keys) found |= !key.column.is_valid(row);
  return found;
}

__device__ inline u32 longest_string(KeyTable keys, u32 row) {
  u32 longest = 0;
#pragma unroll 1
  for (const KeyColumn& key : keys) {
    if (key.encoding == Encoding::STRING && key.column.is_valid(row)) {
      longest = max(longest, key.column.string(row).length);
    }
  }
  return longest;
}

// A thread a position. Writes a row of each group to `representatives`. For each position, `ids`
// gets the group if the position claimed it, else MARK and the position that did. Without `ids`,
// the selection is a sample and the whole census is taken.
extern "C" __global__ void find_groups(KeyTable keys, bool drop_nulls, Selection selection,
                                       Table table, Census* census, u32* representatives,
                                       u32* ids) {
  u32 position = thread_index();
  u32 row = position < selection.count ? selection.row(position) : 0;
  bool grouped = position < selection.count && !(drop_nulls && has_null(keys, row));
  u64 hash = grouped ? hash_row(keys, row) : 0;

  // One lane goes to the table for all that have its key, which spares a hot slot.
  u32 peers = __match_any_sync(ALL_LANES, u32(hash)) & __ballot_sync(ALL_LANES, grouped);
  u32 leader = grouped ? __ffs(peers) - 1 : lane();
  u32 leader_row = shuffle(row, leader);
  if (leader != lane() && compare_rows(keys, row, leader_row) != 0) leader = lane();
  u32 owner = NO_GROUP;
  u32* slot = nullptr;
  if (grouped && leader == lane()) {
    slot = find_or_claim(table, keys, selection, position, row, hash, owner);
  }
  __syncwarp();
  owner = shuffle(owner, leader);

  u32 group = claim(&census->groups, owner == position);
  if (owner == position) representatives[group] = row;
  if (ids) {
    if (position < selection.count) ids[position] = owner == position ? group : owner | MARK;
    return;
  }

  u32 followers = __match_any_sync(ALL_LANES, leader) & ~(1u << lane());
  bool repeats = slot && (owner != position || followers);
  tally(&census->repeated_groups, repeats && !(__ldcg(slot) & MARK) && !(atomicOr(slot, MARK) & MARK));
  bool has_next = grouped && row + 1 < selection.sampled_from;
  tally(&census->equal_neighbours, has_next && compare_rows(keys, row, row + 1) == 0);
  u32 longest = owner == position ? longest_string(keys, row) : 0;
  if (longest > __ldcg(&census->longest_string)) atomicMax(&census->longest_string, longest);
}

// Replaces each reference that find_groups left by the group of the position that it refers to.
extern "C" __global__ void resolve_ids(u32* ids, u32 count) {
  u32 position = thread_index();
  if (position >= count) return;
  u32 id = ids[position];
  if (id != NO_GROUP && id & MARK) ids[position] = ids[id & ~MARK];
}
