// Reading the rows of a fold over segments or lines.
#pragma once
#include "aggregates/pass.cuh"

using Lifted = Partials<LAST_ROUND>;

template <class T>
__device__ inline void replace_nan(T&, f64) {}
__device__ inline void replace_nan(f32& value, f64 by) { value = value == value ? value : f32(by); }
__device__ inline void replace_nan(f64& value, f64 by) { value = value == value ? value : by; }

struct Reader {
  FIELDS(Reader);

  __device__ Lifted lift(Row row, u32 number, const GlobalStates& states, u32 group) const {
#define X(i, column) replace_nan(row.item##i.value, nan_substitute);
    FOR_EACH_INPUT(X)
#undef X
    Lifted lifted{inputs};
    lifted.lift(row, number, states, group);
    return lifted;
  }
};
