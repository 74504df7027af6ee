// A hash table in global memory for keys of any kind.
//
// A slot holds one more than the position of the first row to claim it, and some of its hash in the
// bits left over. Keys are compared in the input itself. So no key is reserved, none is too long,
// and no thread waits for another.
#pragma once
#include "common/keys.cuh"
#include "groupby/selection.cuh"

struct GroupingKeys {
  FIELDS(GroupingKeys);

  __device__ KeyTable table() const {
    return {uploaded.columns ? uploaded.columns : few, uploaded.count};
  }

  __device__ bool drops(u32 row) const {
    if (!dropping) return false;
    bool has_null = false;
#pragma unroll 1
    for (u32 k = 0; k < u32(dropping); ++k) has_null |= !table().columns[k].column.is_valid(row);
    return has_null;
  }
};

struct Membership {
  u32 owner;  // The position that claimed the group's slot; NO_GROUP for a row in no group.
  u32 lanes;  // For the one lane that went to the table: how many rows it went for. Otherwise 0.
  u64 slot;
};

struct RowTable {
  FIELDS(RowTable);

  // Every lane of the warp calls this together. `row_at` gives the row of any position.
  template <class RowAt>
  __device__ Membership join(KeyTable keys, bool grouped, u32 position, u32 row,
                             RowAt row_at) const {
    u64 hash = grouped ? hash_row(keys, row) : 0;
    // One lane goes to the table for all that have its key, which spares a hot slot.
    u32 peers = __match_any_sync(ALL_LANES, u32(hash)) & __ballot_sync(ALL_LANES, grouped);
    u32 leader = grouped ? __ffs(peers) - 1 : lane();
    u32 leader_row = shuffle(row, leader);
    if (leader != lane() && compare_rows(keys, row, leader_row) != 0) leader = lane();
    u32 followers = __ballot_sync(ALL_LANES, leader != lane());

    Membership membership{NO_GROUP, 0, __umul64hi(hash, size)};
    u32 position_bits = ~0u >> __clz(size / 2), tag = hash & ~position_bits;
    while (grouped && leader == lane()) {
      u32 held = __ldcg(slots + membership.slot);
      if (held == 0) held = atomicCAS(slots + membership.slot, 0, tag | (position + 1));
      membership.owner = held == 0 ? position : (held & position_bits) - 1;
      bool same_tag = (held & ~position_bits) == tag;
      if (held == 0 || (same_tag && compare_rows(keys, row, row_at(membership.owner)) == 0)) {
        membership.lanes = 1 + (lane() == __ffs(peers) - 1 ? __popc(peers & followers) : 0);
        break;
      }
      if (++membership.slot == size) membership.slot = 0;
    }
    __syncwarp();
    membership.owner = shuffle(membership.owner, leader);
    return membership;
  }

  // Once every row of `held` that belongs has joined at its own position: the one that has this
  // row's key, or NO_GROUP.
  __device__ u32 find(KeyTable keys, u32 row, KeyTable held) const {
    u64 hash = hash_row(keys, row);
    u32 position_bits = ~0u >> __clz(size / 2), tag = hash & ~position_bits;
    for (u64 slot = __umul64hi(hash, size);; slot = slot + 1 == size ? 0 : slot + 1) {
      u32 entry = __ldg(slots + slot), owner = (entry & position_bits) - 1;
      if (entry == 0) return NO_GROUP;
      if ((entry & ~position_bits) == tag && have_same_key(keys, row, held, owner)) return owner;
    }
  }
};
