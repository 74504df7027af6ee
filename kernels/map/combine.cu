// Functions of several columns, as `Combination` defines them. They run once for each group rather
// than each row, so they are described at run time and compile once.
#include "aggregates/signed192.cuh"
#include "common/keys.cuh"

// The order of these is that of `Function` in `combine.rs`.
enum class Function : u64 {
  ADD,
  FLOAT_MEAN,
  INTEGER_MEAN,
  UNWRAPPED,
  OVERFLOWS,
  VARIANCE,
  DEVIATION,
  LOWEST_BIN,
  INFINITIES,
  DIGIT,
  REALIGNED,
  BIN_TOTAL,
  CUT,
};

struct Inputs {
  struct {
    const void* values;  // Null for an input that reads as zero.
    u64 width;
  } items[MOST_INPUTS];
};

struct Row {
  const Inputs& inputs;
  u32 index;

  __device__ __noinline__ i128 integer(u32 input) const {
    auto [values, width] = inputs.items[input];
    if (!values) return 0;
    u32 unused = 128 - 8 * u32(width);
    return i128(load_element(values, width, index) << unused) >> unused;
  }

  __device__ f64 real(u32 input) const {
    auto [values, width] = inputs.items[input];
    if (width == 4) return static_cast<const f32*>(values)[index];
    return static_cast<const f64*>(values)[index];
  }

  // Of a wrapped sum, and the wraps that follow it.
  __device__ Signed192 total(u32 input) const {
    i128 sum = integer(input);
    u64 limbs[] = {u64(sum), u64(sum >> 64), u64(integer(input + 1)) - (sum < 0)};
    return Signed192(limbs, 3);
  }
};

// A significand, and the place of its lowest bit above that of 2^-1074.
struct FixedPoint {
  u64 significand;
  i32 place;

  __device__ FixedPoint(f64 value) {
    u64 bits = bit_cast<u64>(value) & ~TOP_BIT<u64>;
    place = max(i32(bits >> Format<f64>::FRACTION_BITS) - 1, 0);
    significand = bits - (u64(place) << Format<f64>::FRACTION_BITS);
  }
};

__device__ inline i64 digit(f64 value, i32 bin) {
  static_assert(BIN_BITS == 32);
  FixedPoint fixed(value);
  i32 shift = fixed.place - bin * i32(BIN_BITS);
  i64 bits =
      u32(shift >= 0 ? fixed.significand << min(shift, 63) : fixed.significand >> min(-shift, 63));
  return value < 0 ? -bits : bits;
}

template <class F>
__device__ inline Bits<F> bin_total(Row row, i32 shift) {
  switch (u32(row.integer(1))) {
    case 0:
      break;
    case POSITIVE_INFINITY:
      return Format<F>::INFINITE;
    case NEGATIVE_INFINITY:
      return Format<F>::INFINITE | TOP_BIT<F>;
    default:
      return Format<F>::CANONICAL_NAN;
  }
  static_assert(KEPT_BINS == 4);
  i128 low = row.integer(2) + i128(u128(row.integer(3)) << BIN_BITS);
  i128 high = row.integer(4) + i128(u128(row.integer(5)) << BIN_BITS) + (low >> 64);
  u64 limbs[] = {u64(low), u64(high), u64(high >> 64)};
  i32 exponent = i32(row.integer(0)) * i32(BIN_BITS) - 1074 - shift;
  return bit_cast<Bits<F>>(Signed192(limbs, 3).scaled<F>(exponent));
}

__device__ inline u128 evaluate(Row row, Function function, i64 parameter, u32 width) {
  switch (function) {
    case Function::ADD:
      return row.integer(0) + row.integer(1) + parameter;
    case Function::FLOAT_MEAN: {
      f64 count = i64(row.integer(2)), mean = row.real(0) / count;
      if (!isfinite(mean)) mean = row.real(1) / count * ldexp(1.0, LARGE_SHIFT);
      return bits_with_one_nan(mean);
    }
    case Function::INTEGER_MEAN:
      return row.total(1).mean(u64(max(i64(row.integer(0)), i64(1))));
    case Function::UNWRAPPED: {
      i64 wrapped = row.integer(0);
      f64 wraps = round((row.real(1) - f64(wrapped)) * 0x1p-64);
      i64 kept = wraps == wraps ? i64(fmin(fmax(wraps, -2.0), 2.0)) : 0;
      return u128(i128(wrapped)) + (u128(i128(kept)) << 64);
    }
    case Function::OVERFLOWS:
      return !row.total(0).fits(parameter);
    case Function::VARIANCE:
    case Function::DEVIATION: {
      f64 variance = row.real(0) / f64(i64(row.integer(1)) - parameter);
      return bits_with_one_nan(function == Function::VARIANCE ? variance : sqrt(variance));
    }
    case Function::LOWEST_BIN: {
      i32 highest = (FixedPoint(row.real(0)).place + Format<f64>::FRACTION_BITS) / i32(BIN_BITS);
      return max(highest - i32(KEPT_BINS - 1), 0);
    }
    case Function::INFINITIES: {
      f64 value = row.real(0);
      if (isfinite(value)) return 0;
      return (value < 0 ? 0 : POSITIVE_INFINITY) | (value > 0 ? 0 : NEGATIVE_INFINITY);
    }
    case Function::DIGIT:
      return i128(digit(row.real(0), i32(row.integer(1) + parameter)));
    case Function::REALIGNED: {
      u32 old_bin = row.integer(1) - row.integer(0) + parameter;
      return old_bin < KEPT_BINS ? row.integer(2 + old_bin) : 0;
    }
    case Function::BIN_TOTAL:
      return width == 4 ? bin_total<f32>(row, parameter) : bin_total<f64>(row, parameter);
    default: {
      i64 start = row.integer(0), end = row.integer(1);
      return min(max((parameter < 0 ? end : start) + parameter, start), end) << 32 | start;
    }
  }
}

// Only a variance or deviation has a mask.
extern "C" __global__ void combine(const __grid_constant__ Inputs inputs, u32 rows,
                                   Function function, i64 parameter, void* values, u32 width,
                                   u32* mask) {
  u64 index = thread_index();
  Row row{inputs, u32(index)};
  store_validity(mask, index, rows, mask && index < rows && row.integer(1) > parameter);
  if (index < rows) store_element(values, width, index, evaluate(row, function, parameter, width));
}
