// The fused fold for one integer key in a small range, which indexes the states directly. A row
// outside the range is listed for another strategy.
//
// The host defines KeyInput, an unsigned `Values`, and IN_SHARED: whether the states are kept in
// shared memory or updated in L2. A bitmap of the indices seen is always kept in shared memory.
#include "groupby/tiles.cuh"

struct DirectLayout {
  FIELDS(DirectLayout);
};

struct DirectGroups {
  using Key = Item<KeyInput::Type>;
  const Column& column;
  const DirectLayout& layout;
  const GlobalStates& totals;

  __device__ SharedStates states() const {
    return {shared_at<u8>(layout.states_at), u32(layout.cells)};
  }
  __device__ Key load(u32 row) const { return KeyInput::load(&column, row); }
  __device__ u32 search(Key) const { return 0; }
  __device__ bool may_drop() const { return KeyInput::NULLABLE; }
  __device__ bool drops(u32 row) const { return !column.is_valid(row); }
  __device__ u32 group(u32 entry) const { return entry - 1; }

  __device__ Guess guess(Key key) const {
    u32 range = layout.range;
    if (!key.valid) return {layout.drop_nulls ? 0 : range + 1};
    KeyInput::Type index = key.value - KeyInput::Type(layout.first_key);
    return {index < range ? u32(index) + 1 : 0};
  }

  __device__ void add(u32 entry, const Lifted& lifted) const {
    u32 index = entry - 1, bit = 1u << index % 32;
    u32* seen = shared_at<u32>(0) + index / 32;
    if (!(*static_cast<volatile u32*>(seen) & bit)) atomicOr(seen, bit);
    IN_SHARED ? lifted.add_to(states(), index) : lifted.add_to(totals, index);
  }
};

KERNEL(fold_direct, __launch_bounds__(THREADS, 1)) {
  clear_shared(layout.bytes);
  DirectGroups groups{key, layout, totals};
  fold_tiles(groups, inputs, totals, misses, rows, blockIdx.x, gridDim.x);
  for (u32 word = threadIdx.x; word <= layout.range / 32; word += THREADS) {
    if (u32 bits = shared_at<u32>(0)[word]) atomicOr(seen + word, bits);
  }
  if (IN_SHARED) {
    Tier{0, 0, 0}.flush(inputs, groups.states(), layout.range + 1,
                        [&](u32 index, const Lifted& lifted) { lifted.add_to(totals, index); });
  }
}
