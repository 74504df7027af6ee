// The general fold: adds each row to its group's states in global memory.
#include "aggregates/pass.cuh"
#include "groupby/selection.cuh"

// A thread a position.
extern "C" __global__ void fold_by_id(const __grid_constant__ Inputs inputs, Selection selection,
                                      const u32* ids, GlobalStates states) {
  u32 position = thread_index();
  u32 group = position < selection.count ? ids[position] : NO_GROUP;
  Partials partials{inputs};
  if (group != NO_GROUP) {
    u32 number = selection.row(position);
    Row row;
    row.load(inputs, number);
    partials.lift(row, number);
  }
  if (partials.combine(group) && group != NO_GROUP) partials.add_to(states, group);
}
