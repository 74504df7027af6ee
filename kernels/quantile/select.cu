// Exact quantiles of segments. Only the buckets that hold a quantile's ranks are followed.
#include "pieces/team.cuh"
#include "quantile/position.cuh"

struct SelectGoal {
  FIELDS(SelectGoal);

  __device__ Position position(u32 quantile, u32 valid) const {
    return position_of(method, quantiles[quantile], valid);
  }

  // The first quantile that needs a key at `rank` or above.
  __device__ u32 first_from(u32 rank, u32 valid) const {
    u32 low = 0, high = rank > 0 ? count : 0;
    while (low < high) {
      u32 middle = (low + high) / 2;
      if (position(middle, valid).upper() < rank) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return low;
  }

  // Stores the keys that the quantiles need from a piece, whose sorted keys `key_at` reads.
  template <class KeyAt>
  __device__ void pick(Piece piece, u32 valid, u32 member, u32 members, KeyAt key_at) const {
    const u32 end = piece.rank + piece.length;
    for (u32 quantile = first_from(piece.rank, valid) + member; quantile < count;
         quantile += members) {
      Position at = position(quantile, valid);
      if (at.lower >= end) return;
      Key* pair = picks + 2 * (piece.segment * count + quantile);
      if (at.lower >= piece.rank) pair[0] = key_at(at.lower - piece.rank);
      if (at.upper() < end) pair[1] = key_at(at.upper() - piece.rank);
    }
  }

  __device__ void note_valid(Piece piece, u32 valid) const { valid_counts[piece.segment] = valid; }

  __device__ bool wants(Piece piece) const {
    u32 valid = valid_counts[piece.segment], first = first_from(piece.rank, valid);
    return first < count && position(first, valid).lower < piece.rank + piece.length;
  }

  __device__ void settle(Piece ties, Key key) const {
    pick(ties, valid_counts[ties.segment], 0, 1, [=](u32) { return key; });
  }
};

using Goal = SelectGoal;
#include "pieces/split.cuh"

KERNEL(finish_pieces, __launch_bounds__(THREADS, 1024 / THREADS)) {
  const Team team{team_size, THREADS};
  Piece piece = team.take(pieces, count);
  piece.length = team.sort(source, piece);
  if (piece.length == 0) return;
  if (source.is_first_round && team.member() == 0) goal.note_valid(piece, piece.length);
  u32 valid = source.is_first_round ? piece.length : goal.valid_counts[piece.segment];
  goal.pick(piece, valid, team.member(), team.size, [&](u32 rank) { return team.sorted(rank); });
}

template <class K>
__device__ inline f64 between_keys(K low, K high, f64 fraction, Encoding encoding,
                                   ExactScale scale) {
  if constexpr (sizeof(K) < 16) {
    if (encoding == Encoding::Float) {
      return between_floats(float_of_ordered<KeyFloat>(low), float_of_ordered<KeyFloat>(high),
                            fraction);
    }
  }
  u128 zero = encoding == Encoding::Signed ? TOP_BIT<K> : 0;
  return interpolate<i128>(low - zero, high - zero, fraction, scale);
}

// A thread for each quantile of each segment. `places` has each quantile's place among the
// ascending ones.
KERNEL(interpolate_picks) {
  const u64 index = thread_index();
  store_validity(mask, index, segments, index < segments && goal.valid_counts[index] > 0);
  if (index >= segments * goal.count) return;
  const u32 segment = u32(index) / u32(goal.count), quantile = places[index - segment * goal.count];
  const u32 valid = goal.valid_counts[segment];
  const Key* pair = goal.picks + 2 * (segment * goal.count + quantile);
  results[index] = valid == 0
                       ? 0
                       : between_keys(pair[0], pair[1], goal.position(quantile, valid).fraction,
                                      encoding, scale);
}
