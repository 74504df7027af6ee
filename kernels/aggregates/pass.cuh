// The states of one pass over the rows, handled together.
//
// Before this file the host defines INPUT_COUNT, the types Input<i> and State<s>, and two lists:
//   FOR_EACH_INPUT(X)  X(i) ...
//   FOR_EACH_STATE(X)  X(s, its input, its first byte in a shared cell, its first global word) ...
#pragma once
#include "aggregates/states.cuh"

struct Inputs {
  Column columns[INPUT_COUNT];
};

// One row of every input, loaded once however many states use it.
struct Row {
#define X(i) Item<Input##i::Type> item##i;
  FOR_EACH_INPUT(X)
#undef X

  __device__ void load(const Inputs& inputs, u32 row) {
#define X(i) item##i = Input##i::load(inputs.columns[i], row);
    FOR_EACH_INPUT(X)
#undef X
  }
};

// `stride` words for each group.
struct GlobalStates {
  u64* words;
  u64 stride;
};

struct SharedStates {
  u8* planes;
  u32 cells;

  __device__ SharedCell cell(u32 first_byte, u32 index) const {
    return {planes + first_byte * cells, cells, index};
  }
};

// A partial result of every state.
struct Partials {
  const Inputs& inputs;
#define STATE(s, i) State##s(inputs.columns[i])
#define X(s, i, byte, word) State##s::Partial partial##s = STATE(s, i).identity();
  FOR_EACH_STATE(X)
#undef X

  __device__ void lift(const Row& row, u32 number) {
#define X(s, i, byte, word) \
  if (row.item##i.valid) partial##s = STATE(s, i).lift(row.item##i.value, number);
    FOR_EACH_STATE(X)
#undef X
  }

  // Every lane of the warp calls this together.
  __device__ void absorb(u32 source_lane, bool keep) {
#define X(s, i, byte, word)                                  \
  if (auto other = shuffle(partial##s, source_lane); keep) { \
    partial##s = STATE(s, i).merge(partial##s, other);       \
  }
    FOR_EACH_STATE(X)
#undef X
  }

  // As combine_peers.
  __device__ bool combine(u32 group) {
    return combine_peers(group, [&](u32 source_lane, bool keep) { absorb(source_lane, keep); });
  }

  __device__ void add_to(SharedStates states, u32 index) const {
#define X(s, i, byte, word) STATE(s, i).add(states.cell(byte, index), partial##s);
    FOR_EACH_STATE(X)
#undef X
  }

  __device__ void read(SharedStates states, u32 index) {
#define X(s, i, byte, word) partial##s = STATE(s, i).read(states.cell(byte, index));
    FOR_EACH_STATE(X)
#undef X
  }

  __device__ void add_to(GlobalStates states, u32 group) const {
#define X(s, i, byte, word) STATE(s, i).add(states.words + group * states.stride + word, partial##s);
    FOR_EACH_STATE(X)
#undef X
  }
#undef STATE
};
