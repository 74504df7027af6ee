// What a window folds: a state, and how its partial result for `count` values becomes a result.
// Partial results are only ever merged, so a value outside a frame cannot affect it.
#pragma once
#include "aggregates/signed192.cuh"
#include "aggregates/two_round.cuh"

// What a result may need besides its partial result.
struct Tally {
  u32 count, ddof;
  bool takes_root;
};

template <class Input, u32 LIMBS, class Out>
struct IntegerTotal : SumOfIntegers<Input, LIMBS> {
  using Sum = SumOfIntegers<Input, LIMBS>;
  using Sum::Sum;

  __device__ Out finish(typename Sum::Partial sum, Tally) const {
    return u128(sum.limbs[LIMBS > 1]) << 64 | sum.limbs[0];
  }
};

template <class Input>
struct Wraps : SumOfIntegers<Input, 3> {
  using Sum = SumOfIntegers<Input, 3>;
  using Sum::Sum;

  __device__ u64 finish(typename Sum::Partial sum, Tally) const {
    return sum.limbs[2] + (i64(sum.limbs[1]) < 0);
  }
};

template <class Input, class Out = typename Input::Type>
struct FloatTotal : SumOfFloats<Input> {
  using SumOfFloats<Input>::SumOfFloats;

  // A sum starts from +0.0.
  __device__ auto finish(f64 sum, Tally) const { return bits_with_one_nan(Out(sum + 0.0)); }
};

// A double; or if `ROUNDED`, the nearest value of the input's type.
template <class Input, u32 LIMBS, bool ROUNDED>
struct IntegerMean : SumOfIntegers<Input, LIMBS> {
  using Sum = SumOfIntegers<Input, LIMBS>;
  using Sum::Sum;
  using Out = Choose<ROUNDED, typename Input::Type, f64>;

  __device__ Out finish(typename Sum::Partial sum, Tally tally) const {
    i64 low = sum.limbs[0];
    bool is_narrow = true;
#pragma unroll
    for (u32 i = 1; i < LIMBS; ++i) is_narrow &= sum.limbs[i] == u64(low >> 63);
    if (!is_narrow) return of_wide(sum, tally.count);
    if (!ROUNDED) return Out(f64(low) / tally.count);
    u64 magnitude = (magnitude_of<u64>(low) + tally.count / 2) / tally.count;
    return Out(i64(low < 0 ? 0 - magnitude : magnitude));
  }

  static __device__ __noinline__ Out of_wide(typename Sum::Partial sum, u32 count) {
    Signed192 total(sum.limbs, LIMBS);
    return ROUNDED ? Out(total.mean(count)) : Out(total.scaled<f64>(0) / count);
  }
};

// For values too small for their sum to overflow. Doubles are watched for any that is not.
template <class Input>
struct FloatMean : SumOfFloats<Input> {
  using SumOfFloats<Input>::SumOfFloats;

  __device__ u64 finish(f64 sum, Tally tally) const {
    return bits_with_one_nan((sum + 0.0) / tally.count);
  }
};

template <class Input>
struct DoubleMean {
  struct Partial {
    f64 sum, large_sum;
  };

  __device__ DoubleMean(const Column*) {}
  __device__ Partial identity() const { return {}; }

  __device__ Partial lift(Operand<Input> operand) const {
    return {operand.value, SumOfLarge<Input>(nullptr).lift(operand)};
  }

  __device__ Partial merge(Partial a, Partial b) const {
    return {a.sum + b.sum, a.large_sum + b.large_sum};
  }

  __device__ u64 finish(Partial sums, Tally tally) const {
    bool fits = isfinite(sums.sum);
    f64 mean = (fits ? sums.sum + 0.0 : sums.large_sum) / tally.count;
    return bits_with_one_nan(fits ? mean : mean * ldexp(1.0, LARGE_SHIFT));
  }
};

template <class Input, bool LEAST>
struct ExtremeValue : Extreme<Input, LEAST> {
  using Extreme<Input, LEAST>::Extreme;

  __device__ auto finish(WordFor<Input> greatest, Tally) const {
    return value_of_ordered<typename Input::Type>(LEAST ? ~greatest : greatest);
  }
};

// The row; or with `AS_VALUE` what it holds, for values too wide for ExtremeValue.
template <class Input, bool LEAST, bool AS_VALUE>
struct RowOfExtreme : ExtremeRow<Input, LEAST> {
  using Best = ExtremeRow<Input, LEAST>;
  using Best::Best;

  __device__ auto finish(typename Best::Partial best, Tally) const {
    if constexpr (AS_VALUE) {
      return value_of_ordered<typename Input::Type>(LEAST ? ~best.rank : best.rank);
    } else {
      return best.mark - 1;
    }
  }
};

// Within a rounding or two, and with none of a division's branches.
__device__ inline f64 reciprocal(f64 count) {
  f64 estimate;
  asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(estimate) : "d"(count));
  f64 error = fma(-count, estimate, 1.0);
  return fma(estimate, fma(error, error, error), estimate);
}

// Moments in one round, by Chan's merge.
template <class Input>
struct Spread {
  struct Partial {
    f64 count;
    f64 origin;  // One of the values. Measured from it, a mean far from zero keeps its low digits.
    f64 mean_offset, m2;
  };

  __device__ Spread(const Column*) {}
  __device__ Partial identity() const { return {}; }

  __device__ Partial lift(Operand<Input> operand) const {
    f64 value = operand.value;
    // NaN unless the value is finite.
    return {1, value, 0, value - value};
  }

  __device__ Partial merge(Partial a, Partial b) const {
    f64 count = a.count + b.count, m2 = a.m2 + b.m2;
    f64 distance = (b.origin - a.origin) + (b.mean_offset - a.mean_offset);
    f64 step = distance * (b.count * reciprocal(count));
    if (a.count * b.count != 0 && isfinite(distance)) {
      return {count, a.origin, a.mean_offset + step, fma(distance * step, a.count, m2)};
    }
    if (a.count == 0 || b.count == 0) return a.count == 0 ? b : a;
    return {count, a.origin, 0, m2 + bit_cast<f64>(Format<f64>::INFINITE)};
  }

  __device__ u64 finish(Partial spread, Tally tally) const {
    if (tally.count < tally.ddof) return Format<f64>::CANONICAL_NAN;
    f64 variance = spread.m2 / (tally.count - tally.ddof);
    return bits_with_one_nan(tally.takes_root ? sqrt(variance) : variance);
  }
};
