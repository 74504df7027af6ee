// Reads the parts of finished states into columns. The outputs are described at run time, so this
// compiles once.
#include "aggregates/two_round.cuh"
#include "expr/numbers.cuh"

struct Output {
  FIELDS(Output);
};

struct Outputs {
  FIELDS(Outputs);
};

// Of a peak, and the sum that follows it.
__device__ inline i64 part_of_bins(const Output& output, u64 group) {
  u32 peak = output.planes[0][group];
  const u64* limbs = output.planes[1] + 3 * group;
  if (output.step == Step::LowestBin) return lowest_kept_bit(peak) / BIN_BITS;
  if (output.step == Step::Infinities) {
    if (peak < INFINITE_PEAK) return 0;
    return (peak == NAN_PEAK || limbs[0] ? POSITIVE_INFINITY : 0) |
           (peak == NAN_PEAK || limbs[1] ? NEGATIVE_INFINITY : 0);
  }
  // The highest bin has the sign, and all that was carried into it.
  if (output.bin == KEPT_BINS - 1) return limbs[2] << 32 | limbs[1] >> 32;
  return u32(limbs[output.bin / 2] >> 32 * (output.bin % 2));
}

__device__ inline f64 brought(const Output& output, u64 group) {
  return output.brought ? bit_cast<f64>(output.brought[group]) : 0;
}

// The second round summed distances from a centre that is only near the mean, which `correction`
// makes up for.
__device__ inline f64 part_of_moments(const Output& output, u64 group) {
  auto sum = [&](u32 plane) { return bit_cast<f64>(output.planes[plane][group]); };
  f64 count = output.planes[0][group];
  if (count == 0) return 0;
  f64 centre = sum(1), correction = sum(2) / count;
  i32 shift = distance_shift(centre);
  if (output.step == Step::Dividend || output.step == Step::LargeDividend) {
    // The centre is the plain mean, unless scaling it down lost its lowest bits.
    f64 mean = centre + (fabs(centre) < 0x1p-900 && isfinite(correction) ? correction : 0);
    return ldexp(mean, output.step == Step::Dividend ? 0 : -LARGE_SHIFT) * count;
  }
  if (output.step == Step::Mean || output.step == Step::Residual) {
    f64 offset = isfinite(correction) ? ldexp(correction, shift) : 0, mean = centre + offset;
    return output.step == Step::Mean ? mean : isfinite(mean) ? centre - mean + offset : 0;
  }
  f64 m2 = isfinite(sum(3)) ? sum(3) - correction * sum(2) : sum(3);
  // What is left below this is the rounding of squares that underflowed.
  if (m2 < count * 0x1p-1074) m2 = 0;
  m2 = ldexp(m2, 2 * shift) + brought(output, group);
  if (output.step == Step::M2) return m2;
  // Each sum about the centre is the moment, and these terms from the mean's distance.
  f64 m3 = sum(4) - moment_about<3>(correction, count, m2, 0, 0);
  return output.step == Step::M3 ? m3 : sum(5) - moment_about<4>(correction, count, m2, m3, 0);
}

// The planes are the count, each side's centre and sum of distances, and the sum of their products.
__device__ inline f64 cross_of_pairs(const Output& output, u64 group) {
  auto sum = [&](u32 plane) { return bit_cast<f64>(output.planes[plane][group]); };
  f64 count = output.planes[0][group];
  if (count == 0) return 0;
  if (!isfinite(sum(1)) || !isfinite(sum(3))) return bit_cast<f64>(~u64(0));
  f64 cross = isfinite(sum(5)) ? sum(5) - sum(2) / count * sum(4) : sum(5);
  return ldexp(cross, distance_shift(sum(1)) + distance_shift(sum(3))) + brought(output, group);
}

__device__ inline u128 float_bits(f64 value, u32 width) {
  return width == 4 ? bits_with_one_nan(f32(value)) : bits_with_one_nan(value);
}

__device__ inline u128 part_bits(const Output& output, u64 group) {
  if (output.step == Step::Key) {
    u32 row = reinterpret_cast<const u32*>(output.planes[0])[group];
    return load_element(output.input.per_row, output.width, row);
  }
  const u64* limbs = output.planes[0] + group * output.limbs;
  u64 first = limbs[0] ^ output.flipped_bits;
  auto integer = [&] {
    return output.limbs == 1 ? i64(first) : i128(u128(limbs[1]) << 64 | first);
  };
  switch (output.step) {
    case Step::Integer:
      return integer();
    case Step::FloatOfInteger:
      return float_bits(op::Convert<f64>(integer()), output.width);
    case Step::Float:
      return float_bits(bit_cast<f64>(first), output.width);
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
    case Step::Wraps:
      return limbs[2] + (i64(limbs[1]) < 0);
    case Step::LowestBin:
    case Step::Infinities:
    case Step::Digits:
      return i128(part_of_bins(output, group));
    case Step::Cross:
      return bits_with_one_nan(cross_of_pairs(output, group));
    default:
      return bits_with_one_nan(part_of_moments(output, group));
  }
}

// A thread a row of the result. Its group is `groups[row]`, or without that list, `row`.
KERNEL(finish) {
  u64 row = thread_index();
  u64 group = groups && row < rows ? groups[row] : row;
#pragma unroll 1
  for (u32 index = 0; index < outputs.count; ++index) {
    const Output& output = outputs.items[index];
    bool valid = row < rows && (!output.mask || output.counts[group] > 0);
    store_validity(output.mask, row, rows, valid);
    if (row < rows && output.values) {
      store_element(output.values, output.width, row, valid ? part_bits(output, group) : 0);
    }
  }
}

// Centre::settle, and that of any limits, for states in global memory.
KERNEL(settle_centres) {
  u64 group = thread_index();
  if (group >= groups) return;
  f64 centre = mean_of_centre(centres[group], weights[group]);
  if (lowest) centre = within_limit<true>(centre, lowest[group]);
  if (highest) centre = within_limit<false>(centre, highest[group]);
  centres[group] = centre;
}

// The keys of directly indexed groups. The index `null_index` stands for the null key.
KERNEL(keys_of_indices) {
  u64 row = thread_index();
  u32 index = row < rows ? indices[row] : null_index;
  store_validity(mask, row, rows, index != null_index);
  if (row < rows) store_element(keys, width, row, first_key + index);
}

struct PackedColumn {
  FIELDS(PackedColumn);

  __device__ const u32* key(u64 row) const { return packed + min(row, rows - 1) * words; }
};

// Undoes FixedKey::pack.
KERNEL(unpack_values) {
  const u64 row = thread_index();
  const u32* key = from.key(row);
  store_validity(mask, row, from.rows, mask && !(key[null_bit / 32] >> null_bit % 32 & 1));
  u128 value = 0;
#pragma unroll 1
  for (u32 i = 0; 4 * i < from.width; ++i) value |= u128(key[from.byte / 4 + i]) << 32 * i;
  if (row < from.rows) store_element(values, from.width, row, value >> 8 * (from.byte % 4));
}

// Undoes StringKey::pack, for strings that fitted. They stay within their keys.
KERNEL(unpack_strings) {
  const u64 row = thread_index();
  const u8* bytes = reinterpret_cast<const u8*>(from.key(row)) + from.byte;
  const u32 length = bytes[from.width - 1];
  store_validity(mask, row, from.rows, length < from.width);
  if (row < from.rows) strings[row] = {bytes, length < from.width ? length : 0};
}
