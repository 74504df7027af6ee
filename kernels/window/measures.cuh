// What a window folds: a state, with a method for each part that is read from its partial result.
// Partial results are only ever merged, so a value outside a frame cannot affect it.
#pragma once
#include "aggregates/two_round.cuh"
#include "expr/numbers.cuh"

template <class Input, u32 LIMBS>
struct IntegerTotal : SumOfIntegers<Input, LIMBS> {
  using Sum = SumOfIntegers<Input, LIMBS>;
  using Sum::Sum;

  template <class T>
  __device__ T value(typename Sum::Partial sum) const {
    u64 low = sum.limbs[0];
    return op::Convert<T>(LIMBS == 1 ? i64(low) : i128(u128(sum.limbs[LIMBS > 1]) << 64 | low));
  }

  template <class T>
  __device__ T wraps(typename Sum::Partial sum) const {
    return sum.limbs[2] + (i64(sum.limbs[1]) < 0);
  }
};

template <class Sum>
struct FloatTotal : Sum {
  using Sum::Sum;

  // A sum starts from +0.0.
  template <class T>
  __device__ T value(f64 sum) const {
    return op::Convert<T>(sum + 0.0);
  }
};

template <class Input, bool LEAST>
struct ExtremeValue : Extreme<Input, LEAST> {
  using Extreme<Input, LEAST>::Extreme;

  template <class T>
  __device__ T value(WordFor<Input> greatest) const {
    return value_of_ordered<typename Input::Type>(LEAST ? ~greatest : greatest);
  }
};

// The row; or with `AS_VALUE` what it holds, for values too wide for ExtremeValue.
template <class Input, bool LEAST, bool AS_VALUE, bool LAST>
struct RowOfExtreme : ExtremeRow<Input, LEAST, LAST> {
  using Best = ExtremeRow<Input, LEAST, LAST>;
  using Best::Best;

  template <class T>
  __device__ T value(typename Best::Partial best) const {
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

  static __device__ f64 distance_between(Partial a, Partial b) {
    return (b.origin - a.origin) + (b.mean_offset - a.mean_offset);
  }

  __device__ Partial merge(Partial a, Partial b) const {
    f64 count = a.count + b.count, m2 = a.m2 + b.m2;
    f64 distance = distance_between(a, b);
    f64 step = distance * (b.count * reciprocal(count));
    if (a.count * b.count != 0 && isfinite(distance)) {
      return {count, a.origin, a.mean_offset + step, fma(distance * step, a.count, m2)};
    }
    if (a.count == 0 || b.count == 0) return a.count == 0 ? b : a;
    return {count, a.origin, 0, m2 + bit_cast<f64>(Format<f64>::INFINITE)};
  }

  template <class T>
  __device__ T m2(Partial spread) const {
    return spread.m2;
  }
};

// With M3 and M4. A merge moves each side's to the common mean, and adds them.
template <class Input>
struct HigherSpread {
  using Lower = Spread<Input>;
  struct Partial {
    typename Lower::Partial spread;
    f64 m3, m4;
  };

  __device__ HigherSpread(const Column*) {}
  __device__ Partial identity() const { return {}; }
  __device__ Partial lift(Operand<Input> operand) const { return {Lower(nullptr).lift(operand)}; }

  template <u32 POWER>
  static __device__ f64 about(f64 distance, Partial side) {
    return moment_about<POWER>(distance, side.spread.count, side.spread.m2, side.m3, side.m4);
  }

  __device__ Partial merge(Partial a, Partial b) const {
    if (a.spread.count == 0 || b.spread.count == 0) return a.spread.count == 0 ? b : a;
    f64 step =
        Lower::distance_between(a.spread, b.spread) * reciprocal(a.spread.count + b.spread.count);
    f64 of_a = -step * b.spread.count, of_b = step * a.spread.count;
    return {Lower(nullptr).merge(a.spread, b.spread), about<3>(of_a, a) + about<3>(of_b, b),
            about<4>(of_a, a) + about<4>(of_b, b)};
  }

  template <class T>
  __device__ T m2(Partial moments) const {
    return moments.spread.m2;
  }

  template <class T>
  __device__ T m3(Partial moments) const {
    return moments.m3;
  }

  template <class T>
  __device__ T m4(Partial moments) const {
    return moments.m4;
  }
};

// The co-moments of two doubles, which are the halves of a value.
template <class Input>
struct PairSpread {
  struct Side {
    f64 origin, mean_offset, m2;  // As in a Spread.

    __device__ f64 mean() const { return origin + mean_offset; }

    __device__ f64 distance_to(Side other) const {
      return (other.origin - origin) + (other.mean_offset - mean_offset);
    }

    // `share` is the other's part of all the values, and this one has `count`.
    __device__ Side merged(Side other, f64 count, f64 share) const {
      f64 distance = distance_to(other), step = distance * share, m2s = m2 + other.m2;
      if (isfinite(distance)) return {origin, mean_offset + step, fma(distance * step, count, m2s)};
      return {mean() * (1 - share) + other.mean() * share, 0,
              m2s + bit_cast<f64>(Format<f64>::INFINITE)};
    }
  };

  struct Partial {
    f64 count;
    Side x, y;
    f64 cross;
  };

  __device__ PairSpread(const Column*) {}
  __device__ Partial identity() const { return {}; }

  __device__ Partial lift(Operand<Input> operand) const {
    f64 x = bit_cast<f64>(u64(operand.value)), y = bit_cast<f64>(u64(operand.value >> 64));
    // NaN unless the values are finite.
    return {1, {x, 0, x - x}, {y, 0, y - y}, (x - x) + (y - y)};
  }

  __device__ Partial merge(Partial a, Partial b) const {
    if (a.count == 0 || b.count == 0) return a.count == 0 ? b : a;
    f64 count = a.count + b.count, share = b.count * reciprocal(count);
    f64 between = a.x.distance_to(b.x) * share * a.y.distance_to(b.y);
    return {count, a.x.merged(b.x, a.count, share), a.y.merged(b.y, a.count, share),
            fma(between, a.count, a.cross + b.cross)};
  }

  template <class T>
  __device__ T mean(Partial pairs) const {
    return pairs.x.mean();
  }

  template <class T>
  __device__ T othermean(Partial pairs) const {
    return pairs.y.mean();
  }

  template <class T>
  __device__ T m2(Partial pairs) const {
    return pairs.x.m2;
  }

  template <class T>
  __device__ T otherm2(Partial pairs) const {
    return pairs.y.m2;
  }

  template <class T>
  __device__ T cross(Partial pairs) const {
    return pairs.cross;
  }
};

// What the host's `finish` makes of a frame's parts.
template <class T>
struct Finished {
  T value;
  bool valid;
};
