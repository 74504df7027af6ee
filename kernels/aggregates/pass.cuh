// The states of one pass over the rows, handled together.
//
// Before this file the host defines COLUMN_COUNT, STATE_COUNT, LAST_ROUND, the types Input<i> and
// State<s>, and two lists. `byte` is where a state starts in a shared cell, and `anchor` where the
// state that it depends on does:
//   FOR_EACH_INPUT(X)  X(i, its first column) ...
//   FOR_EACH_STATE(X)  X(s, its input, that input's first column, byte, anchor) ...
#pragma once
#include "aggregates/two_round.cuh"
#include "aggregates/watched_sum.cuh"

struct Inputs {
  FIELDS(Inputs);
};

// One row of every input, loaded once however many states use it.
struct Row {
#define X(i, column) Item<Input##i::Type> item##i;
  FOR_EACH_INPUT(X)
#undef X

  __device__ void load(const Inputs& inputs, u32 row) {
#define X(i, column) item##i = Input##i::load(inputs.columns + column, row);
    FOR_EACH_INPUT(X)
#undef X
  }
};

constexpr u32 PLANE_COUNT = STATE_COUNT ? STATE_COUNT : 1;

struct Plane {
  FIELDS(Plane);
};

// An array for each state, with a cell for each group.
struct GlobalStates {
  FIELDS(GlobalStates);

  __device__ u64* cell(u32 state, u32 group) const {
    return planes[state].cells + group * planes[state].words;
  }

  __device__ u64 anchor(u32 state, u32, u32 group) const {
    return __ldg(planes[state].anchors + group);
  }
};

struct SharedStates {
  u8* planes;
  u32 cells;

  __device__ SharedCell cell(u32 byte, u32 index) const {
    return {planes + byte * cells, cells, index};
  }

  __device__ u64 anchor(u32, u32 byte, u32 index) const { return *cell(byte, index).word<u64>(); }

  __device__ void settle(u32 index) const {
#define X(s, i, column, byte, anchor) State##s::settle(cell(byte, index), cell(anchor, index));
    FOR_EACH_STATE(X)
#undef X
  }
};

// The second only lets a discarded branch name it.
__device__ inline f64 as_sum(f64 sum) { return sum; }
template <class Partial>
__device__ f64 as_sum(Partial);

// A partial result of every state of one round.
template <u32 ROUND>
struct Partials {
  const Inputs& inputs;
#define STATE(s, column) State##s(inputs.columns + column)
#define X(s, i, column, byte, anchor) State##s::Partial partial##s = STATE(s, column).identity();
  FOR_EACH_STATE(X)
#undef X

  // `place` is the group's index among the `anchors`.
  template <class States>
  __device__ void lift(const Row& row, u32 number, const States& anchors, u32 place) {
#define X(s, i, column, byte, anchor_byte)                                           \
  if (State##s::ROUND == ROUND && row.item##i.valid) {                               \
    u64 anchor = ROUND == 2 ? anchors.anchor(s, anchor_byte, place) : 0;             \
    u64 other = other_anchor(static_cast<const State##s*>(nullptr), anchors, place); \
    partial##s = STATE(s, column).lift({row.item##i.value, number, anchor, other});  \
  }
    FOR_EACH_STATE(X)
#undef X
  }

  __device__ void merge(const Partials& other) {
#define X(s, i, column, byte, anchor) \
  if (State##s::ROUND == ROUND) partial##s = STATE(s, column).merge(partial##s, other.partial##s);
    FOR_EACH_STATE(X)
#undef X
  }

  __device__ void clear() {
#define X(s, i, column, byte, anchor) partial##s = STATE(s, column).identity();
    FOR_EACH_STATE(X)
#undef X
  }

  // Every lane of the warp calls this together.
  __device__ void absorb(u32 source_lane, bool keep) {
    Partials other{inputs};
#define X(s, i, column, byte, anchor) \
  if (State##s::ROUND == ROUND) other.partial##s = shuffle(partial##s, source_lane);
    FOR_EACH_STATE(X)
#undef X
    if (keep) merge(other);
  }

  // As combine_peers.
  __device__ bool combine(u32 group) {
    return combine_peers(group, [&](u32 source_lane, bool keep) { absorb(source_lane, keep); });
  }

  __device__ void add_to(SharedStates states, u32 index) const {
#define X(s, i, column, byte, anchor) \
  if (State##s::ROUND == ROUND) STATE(s, column).add(states.cell(byte, index), partial##s);
    FOR_EACH_STATE(X)
#undef X
  }

  // For cells that lie in any banks: the float sums go together, by FloatSum::exchange. Every lane
  // of the warp calls this together.
  __device__ void add_scattered(SharedStates states, u32 index, bool adds) const {
    [[maybe_unused]] f64 sums[PLANE_COUNT] = {}, taken[PLANE_COUNT];
    bool is_left = false;
#define X(s, i, column, byte, anchor)                                           \
  if constexpr (State##s::ROUND == ROUND && __is_base_of(FloatSum, State##s)) { \
    sums[s] = adds ? as_sum(partial##s) : 0;                                    \
    is_left |= sums[s] != 0;                                                    \
  } else if (State##s::ROUND == ROUND && adds) {                                \
    STATE(s, column).add(states.cell(byte, index), partial##s);                 \
  }
    FOR_EACH_STATE(X)
#undef X
    while (__any_sync(ALL_LANES, is_left)) {
      is_left = false;
#define X(s, i, column, byte, anchor) \
  if (sums[s] != 0) taken[s] = FloatSum::exchange(states.cell(byte, index), 0);
      FOR_EACH_STATE(X)
#undef X
#define X(s, i, column, byte, anchor)                                                           \
  if (sums[s] != 0) sums[s] = FloatSum::exchange(states.cell(byte, index), taken[s] + sums[s]); \
  is_left |= sums[s] != 0;
      FOR_EACH_STATE(X)
#undef X
    }
  }

  __device__ void read(SharedStates states, u32 index) {
#define X(s, i, column, byte, anchor) \
  if (State##s::ROUND == ROUND) partial##s = STATE(s, column).read(states.cell(byte, index));
    FOR_EACH_STATE(X)
#undef X
  }

  // `rows` is as in add_seldom.
  __device__ void add_to(const GlobalStates& states, u32 group, u32 rows = 1) const {
#define X(s, i, column, byte, anchor) \
  if (State##s::ROUND == ROUND)       \
    add_seldom(STATE(s, column), states.cell(s, group), partial##s, rows);
    FOR_EACH_STATE(X)
#undef X
  }

  __device__ void put(const GlobalStates& states, u32 group) const {
#define X(s, i, column, byte, anchor) \
  if (State##s::ROUND == ROUND) STATE(s, column).put(states.cell(s, group), partial##s);
    FOR_EACH_STATE(X)
#undef X
  }
#undef STATE
};
