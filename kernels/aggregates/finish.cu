// Turns finished states into result columns. The outputs are described at run time, so this
// compiles once.
#include "common/column.cuh"
#include "common/floats.cuh"

// The order of these is that of `Step` in `groupby/finish.rs`.
enum class Step : u64 {
  INTEGER,
  FLOAT,
  ORDERED_FLOAT,
  VALUE_AT_ROW,
  INTEGER_MEAN,
  FLOAT_MEAN,
  CUT_MEAN,
};

constexpr u64 NO_STATE = ~u64(0);

// States are named by their first word among the group's.
struct Output {
  void* values;
  u32* mask;  // Null when the result is never null.
  u64 width;
  Step step;
  u64 state;
  u64 limbs;
  u64 flipped_bits;  // Undoes the stored form of the state's first word.
  u64 count;
  u64 large_sum;
  f64 large_scale;
  Column input;
};

struct Outputs {
  u64 count;
  Output items[OUTPUTS_PER_LAUNCH];
};

// The lowest 128 bits of a two's-complement integer.
__device__ inline i128 integer_of(const u64* limbs, u32 count) {
  return count == 1 ? i128(i64(limbs[0])) : i128(u128(limbs[1]) << 64 | limbs[0]);
}

__device__ inline f64 nearest_double(i128 value) {
  u128 magnitude = magnitude_of<u128>(value);
  i32 dropped = max(64 - i32(leading_zeros(magnitude)), 0);
  u64 kept = magnitude >> dropped;
  // A set lowest bit stands for whatever was dropped, so that the conversion rounds once.
  f64 result = ldexp(f64(kept | (u128(kept) << dropped != magnitude)), dropped);
  return value < 0 ? -result : result;
}

// Long division of the magnitude. A mean lies among its values, so the quotient fits.
__device__ inline u128 cut_mean(const u64* limbs, u32 limb_count, u32 count) {
  u128 low = integer_of(limbs, limb_count);
  u64 high = limb_count == 3 ? limbs[2] : -u64(i128(low) < 0);
  bool negative = i64(high) < 0;
  if (negative) {
    low = 0 - low;
    high = ~high + (low == 0);
  }
  u64 rest = high % count;
  u128 quotient = 0;
#pragma unroll 1
  for (i32 shift = 96; shift >= 0; shift -= 32) {
    u64 dividend = rest << 32 | u32(low >> shift);
    quotient = quotient << 32 | dividend / count;
    rest = dividend % count;
  }
  return negative ? 0 - quotient : quotient;
}

__device__ inline u64 float_bits(f64 value, u32 width) {
  return width == 4 ? bits_with_one_nan(f32(value)) : bits_with_one_nan(value);
}

__device__ inline u128 result_bits(const Output& output, const u64* words) {
  const u64* state = words + output.state;
  u64 first = state[0] ^ output.flipped_bits;
  switch (output.step) {
    case Step::INTEGER:
      return output.limbs == 1 ? integer_of(&first, 1) : integer_of(state, 2);
    case Step::FLOAT:
      return float_bits(bit_cast<f64>(first), output.width);
    case Step::ORDERED_FLOAT:
      return output.width == 4 ? bit_cast<u32>(float_of_ordered<f32>(first))
                               : bit_cast<u64>(float_of_ordered<f64>(first));
    case Step::VALUE_AT_ROW:
      return output.input.indirect
                 ? output.input.dictionary_value<u128>(output.input.at<u32>(first - 1))
                 : output.input.at<u128>(first - 1);
    case Step::INTEGER_MEAN:
      return bit_cast<u64>(nearest_double(integer_of(state, output.limbs)) / words[output.count]);
    case Step::FLOAT_MEAN: {
      bool use_large = output.large_sum != NO_STATE && !isfinite(bit_cast<f64>(first));
      f64 mean = bit_cast<f64>(use_large ? words[output.large_sum] : first) / words[output.count];
      return bits_with_one_nan(use_large ? mean * output.large_scale : mean);
    }
    default:
      return cut_mean(state, output.limbs, words[output.count]);
  }
}

// A thread a group.
extern "C" __global__ void finish(const u64* states, u64 stride, u32 groups,
                                  const __grid_constant__ Outputs outputs) {
  u64 group = thread_index();
  const u64* words = states + group * stride;
#pragma unroll 1
  for (u32 index = 0; index < outputs.count; ++index) {
    const Output& output = outputs.items[index];
    bool valid = group < groups && (!output.mask || words[output.count] != 0);
    store_validity(output.mask, group, groups, valid);
    if (group < groups) {
      store_element(output.values, output.width, group, valid ? result_bits(output, words) : 0);
    }
  }
}
