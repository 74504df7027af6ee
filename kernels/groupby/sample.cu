// Groups a sample of the rows, and describes it for the planner.
#include "groupby/row_table.cuh"

__device__ inline u32 class_of(u32 count) { return 32 - __clz(count - 1); }

struct Census {
  FIELDS(Census);
};

// A thread for each of `count` even stretches of the selection, which samples one of its rows.
// `counts` is indexed as the table's slots are.
KERNEL(sample_groups) {
  u32 length = u32(selection.count) / count, longer = u32(selection.count) % count;
  auto position_in = [=](u32 stretch) {
    return stretch * length + min(stretch, longer) +
           __umulhi(mix(seed + stretch), length + (stretch < longer));
  };
  auto row_in = [=](u32 stretch) { return selection.row(position_in(stretch)); };
  u32 stretch = thread_index();
  u32 position = position_in(stretch), row = stretch < count ? row_in(stretch) : 0;
  bool grouped = stretch < count && !keys.drops(row);
  bool has_next = grouped && position + 1 < selection.count;
  Membership membership = table.join(keys.table(), grouped, stretch, row, row_in);
  if (membership.lanes) atomicAdd(counts + membership.slot, membership.lanes);
  bool is_first = membership.owner == stretch;
  u32 group = claim(&census->groups, is_first);
  if (is_first) {
    representatives[group] = row;
    slots[group] = membership.slot;
  }
  tally(&census->equal_neighbours,
        has_next && compare_rows(keys.table(), row, selection.row(position + 1)) == 0);
}

// At least a thread a group.
KERNEL(take_census) {
  __shared__ Census own;
  u32 groups = census->groups;
  if (blockIdx.x * blockDim.x >= groups) return;
  if (threadIdx.x < sizeof(own) / 4) reinterpret_cast<u32*>(&own)[threadIdx.x] = 0;
  __syncthreads();
  if (u64 group = thread_index(); group < groups) {
    u32 count = counts[slots[group]], row = representatives[group];
    atomicAdd(own.groups_in_class + class_of(count), 1);
    atomicAdd(own.rows_in_class + class_of(count), count);
    raise(&own.top_count, count);
#pragma unroll 1
    for (const KeyColumn& key : keys.table()) {
      if (!key.column.is_valid(row)) continue;
      if (key.encoding == Encoding::String) {
        raise(&own.longest_string, key.column.string(row).length);
      } else if (keys.uploaded.count == 1) {
        u64 ordered = key.ordered(row);
        raise(&own.least_complement, ~ordered);
        raise(&own.greatest, ordered);
      }
    }
  }
  __syncthreads();
  if (threadIdx.x < CLASSES && own.groups_in_class[threadIdx.x]) {
    atomicAdd(census->groups_in_class + threadIdx.x, own.groups_in_class[threadIdx.x]);
    atomicAdd(census->rows_in_class + threadIdx.x, own.rows_in_class[threadIdx.x]);
  }
  if (threadIdx.x == 0) {
    atomicMax(&census->top_count, own.top_count);
    atomicMax(&census->longest_string, own.longest_string);
    atomicMax(&census->least_complement, own.least_complement);
    atomicMax(&census->greatest, own.greatest);
  }
}

// A thread a group. Orders the representatives from the commonest class to the rarest.
KERNEL(rank_groups) {
  u64 group = thread_index();
  u32 own_class = group < census->groups ? class_of(counts[slots[group]]) : CLASSES;
  u32 peers = __match_any_sync(ALL_LANES, own_class), leader = __ffs(peers) - 1;
  u32 place = 0;
  if (lane() == leader && own_class < CLASSES) {
    place = atomicAdd(census->ranked_in_class + own_class, __popc(peers));
    for (u32 above = own_class + 1; above < CLASSES; ++above)
      place += census->groups_in_class[above];
  }
  place = shuffle(place, leader) + __popc(peers & lanes_below());
  if (own_class < CLASSES) ranked[place] = representatives[group];
}

// A thread a sampled row. Counts the signed integers that need more than half of their `width`.
KERNEL(sample_widths) {
  u32 row = selection.row(__umulhi(mix(seed + thread_index()), selection.count));
  i128 value = width == 8 ? values.at<i64>(row) : values.at<i128>(row);
  tally(wide, values.is_valid(row) && value != (width == 8 ? i32(value) : i64(value)));
}
