// Turns finished states into result columns. The outputs are described at run time, so this
// compiles once.
#include "aggregates/signed192.cuh"
#include "aggregates/two_round.cuh"

struct Output {
  FIELDS(Output);
};

struct Outputs {
  FIELDS(Outputs);
};

// The sum, divided by 2^shift.
template <class F>
__device__ inline F reproducible_sum(const Output& output, u64 group, i32 shift) {
  u32 peak = output.parts[0][group];
  const u64* limbs = output.parts[1] + 3 * group;
  if (peak < INFINITE_PEAK) {
    return Signed192(limbs, 3).scaled<F>(lowest_kept_bit(peak) - 1074 - shift);
  }
  if (peak == NAN_PEAK || (limbs[0] && limbs[1])) return bit_cast<F>(Format<F>::CANONICAL_NAN);
  return limbs[0] ? bit_cast<F>(Format<F>::INFINITE) : -bit_cast<F>(Format<F>::INFINITE);
}

__device__ inline f64 moment(const Output& output, u64 group) {
  auto part = [&](u32 index) { return bit_cast<f64>(output.parts[index][group]); };
  u64 count = output.parts[0][group];
  if (count == 0) return 0;
  f64 correction = part(2) / count;
  i32 shift = distance_shift(part(1));
  // The centre is the plain mean, unless scaling it down lost its lowest bits.
  if (output.step == Step::Centre)
    return part(1) + (fabs(part(1)) < 0x1p-900 && isfinite(correction) ? correction : 0);
  if (output.step == Step::MomentMean || output.step == Step::Residual) {
    f64 offset = isfinite(correction) ? ldexp(correction, shift) : 0, mean = part(1) + offset;
    return output.step == Step::MomentMean ? mean : isfinite(mean) ? part(1) - mean + offset : 0;
  }
  f64 m2 = isfinite(part(3)) ? part(3) - correction * part(2) : part(3);
  // What is left below this is the rounding of squares that underflowed.
  if (m2 < count * 0x1p-1074) m2 = 0;
  m2 = ldexp(m2, 2 * shift) + (output.parts[4] ? part(4) : 0);
  if (output.step == Step::M2) return m2;
  f64 variance = m2 / (count - output.null_up_to);
  return output.step == Step::Variance ? variance : sqrt(variance);
}

// Of the steps whose result is a double, or is narrowed from one.
__device__ inline f64 float_result(const Output& output, u64 group, u64 first, u64 count) {
  f64 sum = bit_cast<f64>(first);
  switch (output.step) {
    case Step::Float:
      return sum;
    case Step::IntegerMean:
      return Signed192(output.parts[0] + group * output.limbs, output.limbs).scaled<f64>(0) / count;
    case Step::FloatMean:
      if (isfinite(sum) || !output.parts[1]) return sum / count;
      return mean_of_centre(bit_cast<f64>(output.parts[1][group]), count);
    case Step::ReproducibleSum:
      if (output.width == 4) return reproducible_sum<f32>(output, group, 0);
      return reproducible_sum<f64>(output, group, 0);
    case Step::ReproducibleMean:
      sum = reproducible_sum<f64>(output, group, 0);
      if (isfinite(sum)) return sum / count;
      return mean_of_centre(reproducible_sum<f64>(output, group, LARGE_SHIFT), count);
    default:
      return moment(output, group);
  }
}

__device__ inline u128 result_bits(const Output& output, u64 group, u64 count) {
  if (output.step == Step::Key) {
    u32 row = reinterpret_cast<const u32*>(output.parts[0])[group];
    return load_element(output.input.per_row, output.width, row);
  }
  const u64* limbs = output.parts[0] + group * output.limbs;
  u64 first = limbs[0] ^ output.flipped_bits;
  switch (output.step) {
    case Step::Integer:
      return output.limbs == 1 ? u128(i64(first)) : u128(limbs[1]) << 64 | first;
    case Step::OrderedFloat:
      return output.width == 4 ? bit_cast<u32>(float_of_ordered<f32>(first))
                               : bit_cast<u64>(float_of_ordered<f64>(first));
    case Step::Row:
      return first - 1;
    case Step::ValueAtRow:
      if (first == 0) return 0;
      return output.input.indirect
                 ? Values<u128, Mask::Absent, true>::at(&output.input, first - 1)
                 : Values<u128, Mask::Absent, false>::at(&output.input, first - 1);
    case Step::Overflows:
      return !Signed192(limbs, output.limbs).fits(output.checked_bits);
    case Step::Wraps:
      return limbs[2] + (i64(limbs[1]) < 0);
    case Step::NearestMean:
    case Step::CutMean:
      if (count == 0) return 0;
      return Signed192(limbs, output.limbs).mean(u32(count), output.step == Step::CutMean);
    default:
      f64 result = float_result(output, group, first, count);
      return output.width == 4 ? bits_with_one_nan(f32(result)) : bits_with_one_nan(result);
  }
}

// A thread a row of the result. Its group is `groups[row]`, or without that list, `row`.
KERNEL(finish) {
  u64 row = thread_index();
  u64 group = groups && row < rows ? groups[row] : row;
#pragma unroll 1
  for (u32 index = 0; index < outputs.count; ++index) {
    const Output& output = outputs.items[index];
    u64 count = row < rows && output.counts ? output.counts[group] : 0;
    bool valid = row < rows && (!output.mask || count > output.null_up_to);
    store_validity(output.mask, row, rows, valid);
    if (row < rows && output.values) {
      store_element(output.values, output.width, row,
                    valid ? result_bits(output, group, count) : 0);
    }
  }
}

// Centre::settle, for states in global memory.
KERNEL(settle_centres) {
  u64 group = thread_index();
  if (group < groups) centres[group] = mean_of_centre(centres[group], weights[group]);
}

// The keys of directly indexed groups. The index `null_index` stands for the null key.
KERNEL(keys_of_indices) {
  u64 row = thread_index();
  u32 index = row < rows ? indices[row] : null_index;
  store_validity(mask, row, rows, index != null_index);
  if (row < rows) store_element(keys, width, row, first_key + index);
}
