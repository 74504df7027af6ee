// What the steps of an expression read and write. The host defines INPUTS, LITERALS, OUTPUTS,
// THREADS and ROWS before this file.
#pragma once
#include "common/column.cuh"
#include "expr/numbers.cuh"

struct Operands {
  FIELDS(Operands);
};

// A thread's ROWS rows, which are a warp apart. One past the end reads as the last, and is not
// stored.
struct Rows {
  const Operands& of;
  u32 first;

  __device__ u32 place(u32 i) const { return first + i * WARP; }
  __device__ u32 row(u32 i) const { return u32(of.start) + place(i); }
  __device__ bool exists(u32 i) const { return row(i) < u32(of.end); }
  __device__ u32 read(u32 i) const { return min(row(i), u32(of.end) - 1); }

  template <class T>
  __device__ T literal(u32 index) const {
    return op::Constant<T>(of.literals[index].high, of.literals[index].low);
  }

  // `Stored` is the input's element, or String.
  template <class T, class Stored>
  __device__ T value(u32 input, u32 row) const {
    if constexpr (IS_SAME<T, String>) {
      return of.inputs[input].string(row);
    } else {
      return T(of.inputs[input].at<Stored>(row));
    }
  }

  template <class T, class Stored>
  __device__ T look_up(u32 input, i32 index) const {
    return value<T, Stored>(input, min(u32(index), u32(of.input_rows[input]) - 1));
  }

  template <class Stored, class T>
  __device__ i32 search(u32 input, T key) const {
    u32 low = 0, high = of.input_rows[input];
    while (low < high) {
      u32 middle = (low + high) / 2;
      bool is_after = key < value<T, Stored>(input, middle);
      low = is_after ? low : middle + 1;
      high = is_after ? middle : high;
    }
    return low;
  }

  // A value that one kernel leaves for a later one, at so many bytes into each row's.
  template <class T>
  __device__ T& temporary(u32 offset, u32 i) const {
    return reinterpret_cast<T*>(of.temporaries + offset * of.stride)[place(i)];
  }

  template <class Stored, class T>
  __device__ void store(u32 output, u32 i, T value) const {
    if (exists(i)) static_cast<Stored*>(of.outputs[output])[row(i)] = Stored(value);
  }

  __device__ void store_bit(u32 output, u32 i, bool bit) const {
    store_validity(static_cast<u32*>(of.outputs[output]), row(i), of.end, bit);
  }

  __device__ void fail(u32 i, i32 error) const {
    if (error == 0 || !exists(i)) return;
    u64 complement = ~(u64(row(i)) << 32 | error);
    if (complement > __ldcg(of.failure)) atomicMax(of.failure, complement);
  }
};
