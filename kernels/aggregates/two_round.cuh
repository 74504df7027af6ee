// States that need to see a group's rows twice: moments, and reproducible sums.
#pragma once
#include "aggregates/states.cuh"

// Moments. The first round finds the mean. The second adds up the distances from it and their
// powers, so nothing large cancels, and the distances correct the mean's own rounding.

__device__ inline Summary summary_of(Summary summary) { return summary; }
__device__ inline HigherSummary summary_of(HigherSummary summary) { return summary; }
template <class T>
__device__ inline HigherSummary summary_of(T value) {
  return {{1, f64(value), 0}, 0, 0};
}

// The sum of the third or the fourth powers of some values' distances from a point that lies
// `distance` below their mean.
template <u32 POWER>
__device__ inline f64 moment_about(f64 distance, f64 count, f64 m2, f64 m3, f64 m4) {
  f64 squares = count * distance * distance;
  return POWER == 3 ? m3 + distance * (3 * m2 + squares)
                    : m4 + distance * (4 * m3 + distance * (6 * m2 + squares));
}

// Rows need only the low word, which takes no carry.
template <class Input, bool OF_SUMMARIES = __is_base_of(Summary, typename Input::Type)>
struct Weight : Count<Input> {
  using Count<Input>::Count;
};

template <class Input>
struct Weight<Input, true> : StateOver<IntegerSum<1>> {
  using StateOver::StateOver;
  __device__ Partial lift(Operand<Input> operand) const { return {u64(operand.value.count)}; }
};

__device__ inline f64 mean_of_centre(f64 centre, u64 weight) {
  return weight ? centre / weight * ldexp(1.0, LARGE_SHIFT) : 0;
}

// A sum scaled down so that it cannot overflow, which settles into the mean.
template <class Input>
struct Centre : StateOver<FloatSum> {
  using StateOver::StateOver;

  __device__ f64 lift(Operand<Input> operand) const {
    Summary summary = summary_of(operand.value);
    return summary.mean * ldexp(1.0, -LARGE_SHIFT) * summary.count;
  }

  static __device__ void settle(SharedCell own, SharedCell weight) {
    *own.word<f64>() = mean_of_centre(*own.word<f64>(), IntegerSum<1>().read(weight).limbs[0]);
  }
};

// A NaN centre stays, and so does that of no values.
template <bool LEAST>
__device__ inline f64 within_limit(f64 centre, u64 limit) {
  f64 value = float_of_ordered<f64>(LEAST ? ~limit : limit);
  return (LEAST ? centre < value : centre > value) ? value : centre;
}

// The least or the greatest value, which keeps the centre among the values. A long sum's rounding
// can put it far outside nearly equal ones, and M4 would lose that distance to the fourth power.
template <class Input, bool LEAST>
struct CentreLimit : StateOver<Greatest<u64>> {
  using StateOver::StateOver;

  __device__ u64 lift(Operand<Input> operand) const {
    u64 ordered = ordered_bits(summary_of(operand.value).mean);
    return LEAST ? ~ordered : ordered;
  }

  static __device__ void settle(SharedCell own, SharedCell centre) {
    *centre.word<f64>() = within_limit<LEAST>(*centre.word<f64>(), *own.word<u64>());
  }
};

// Distances from a huge mean are measured in a large unit, or the square of the mean's rounding
// error would overflow.
__device__ inline i32 distance_shift(f64 mean) { return fabs(mean) < 0x1p400 ? 0 : 512; }

__device__ inline f64 distance_from(Summary summary, f64 centre) {
  return summary.mean - centre + summary.residual;
}

__device__ inline f64 shifted_distance(Summary summary, u64 anchor) {
  f64 centre = bit_cast<f64>(anchor);
  return distance_from(summary, centre) * (distance_shift(centre) ? 0x1p-512 : 1);
}

template <class Input, u32 POWER>
struct Distance : StateOver<FloatSum, 2> {
  using StateOver::StateOver;
  __device__ f64 lift(Operand<Input> operand) const {
    auto summary = summary_of(operand.value);
    if constexpr (POWER > 2) {
      // These need no unit: values that differ at all near a huge mean overflow them anyway.
      f64 distance = distance_from(summary, bit_cast<f64>(operand.anchor));
      return moment_about<POWER>(distance, summary.count, summary.m2, summary.m3, summary.m4);
    } else {
      f64 distance = shifted_distance(summary, operand.anchor);
      return (POWER == 2 ? distance * distance : distance) * summary.count;
    }
  }
};

// What the summaries bring of their own.
template <class Input>
struct SumOfM2s : StateOver<FloatSum> {
  using StateOver::StateOver;
  __device__ f64 lift(Operand<Input> operand) const { return operand.value.m2; }
};

// Co-moments: the moments of each side of some pairs, and the products of their distances.

template <class Input, u32 SIDE, class State>
struct OnSide : State {
  __device__ OnSide(const Column* columns) : State(columns) {}
  __device__ auto lift(Operand<Input> operand) const {
    return State::lift({operand.value.template side<SIDE>(), operand.row, operand.anchor});
  }
};

// Its own anchor is the centre of the second side. That of the first is the anchor of the pass's
// state OTHER, which in a shared cell lies at OTHER_BYTE.
template <class Input, u32 OTHER, u32 OTHER_BYTE>
struct Cross : StateOver<FloatSum, 2> {
  using StateOver::StateOver;
  __device__ f64 lift(Operand<Input> operand) const {
    Summary x = summary_of(operand.value.template side<0>());
    Summary y = summary_of(operand.value.template side<1>());
    return shifted_distance(x, operand.other_anchor) * shifted_distance(y, operand.anchor) *
           x.count;
  }
};

template <class State, class States>
__device__ inline u64 other_anchor(const State*, const States&, u32) {
  return 0;
}

template <class Input, u32 OTHER, u32 OTHER_BYTE, class States>
__device__ inline u64 other_anchor(const Cross<Input, OTHER, OTHER_BYTE>*, const States& anchors,
                                   u32 place) {
  return anchors.anchor(OTHER, OTHER_BYTE, place);
}

template <class Input>
struct SumOfCrosses : StateOver<FloatSum> {
  using StateOver::StateOver;
  __device__ f64 lift(Operand<Input> operand) const { return operand.value.cross; }
};

// Reproducible sums, as `Total::Reproducible` defines them. The first round finds the greatest
// exponent, which fixes the lowest bit that counts. The second adds integers.

constexpr u32 INFINITE_PEAK = 0x7FF, NAN_PEAK = 0x800;

__device__ inline u32 biased_exponent(f64 value) { return __double2hiint(value) >> 20 & 0x7FF; }

// The place of the lowest bit that counts, from that of 2^-1074.
__device__ inline i32 lowest_kept_bit(u32 peak) {
  return max(i32((peak + 51) / BIN_BITS) - i32(KEPT_BINS - 1), 0) * BIN_BITS;
}

template <class Input>
struct Peak : StateOver<Greatest<u64>> {
  using StateOver::StateOver;
  __device__ u64 lift(Operand<Input> operand) const {
    return operand.value == operand.value ? biased_exponent(operand.value) : NAN_PEAK;
  }
};

// In a group with an infinity, the first two limbs count the positive and the negative ones.
template <class Input>
struct BinnedSum : StateOver<IntegerSum<3>, 2> {
  using StateOver::StateOver;
  static_assert(BIN_BITS * KEPT_BINS == 128);

  __device__ Partial lift(Operand<Input> operand) const {
    f64 value = operand.value;
    if (u32(operand.anchor) >= INFINITE_PEAK) {
      bool is_infinite = biased_exponent(value) == INFINITE_PEAK;
      return {is_infinite && value > 0, is_infinite && value < 0, 0};
    }
    // In units of the second limb. Each step is exact, and far cheaper than a shift of 128 bits.
    constexpr i32 BIASED_UNIT = 1023 + 1074 - 64;
    f64 scaled =
        fabs(value) * __hiloint2double((BIASED_UNIT - lowest_kept_bit(operand.anchor)) << 20, 0);
    u128 cut = u128(u64(scaled)) << 64 | u64((scaled - trunc(scaled)) * 0x1p64);
    bool negative = value < 0 && cut != 0;
    if (negative) cut = 0 - cut;
    return {u64(cut), u64(cut >> 64), -u64(negative)};
  }
};
