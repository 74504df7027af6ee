// The values at listed ranks of each segment. Only the buckets that hold one are followed.
#include "pieces/team.cuh"

struct PickGoal {
  FIELDS(PickGoal);

  // The place of the first rank that is in the piece or above it.
  __device__ u32 first_from(Piece piece) const {
    u32 low = offsets[piece.segment], high = piece.rank > 0 ? offsets[piece.segment + 1] : low;
    while (low < high) {
      u32 middle = (low + high) / 2;
      if (ranks[middle] < piece.rank) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return low;
  }

  __device__ bool holds(Piece piece, u32 place) const {
    return place < offsets[piece.segment + 1] && ranks[place] < piece.rank + piece.length;
  }

  // Stores what is wanted of a piece, whose sorted keys `key_at` reads.
  template <class KeyAt>
  __device__ void pick(Piece piece, u32 member, u32 members, KeyAt key_at) const {
    for (u32 place = first_from(piece) + member; holds(piece, place); place += members) {
      store_element(picks, width, place, value_of_key(key_at(ranks[place] - piece.rank), encoding));
    }
  }

  __device__ void note_valid(Piece, u32) const {}

  __device__ bool wants(Piece piece) const { return holds(piece, first_from(piece)); }

  __device__ void settle(Piece ties, Key key) const {
    pick(ties, 0, 1, [=](u32) { return key; });
  }
};

using Goal = PickGoal;
#include "pieces/split.cuh"

KERNEL(finish_pieces, __launch_bounds__(THREADS, 1024 / THREADS)) {
  const Team team{team_size, THREADS};
  const Piece piece = team.take(pieces, count);
  team.sort(source, piece);
  if (piece.length == 0) return;
  goal.pick(piece, team.member(), team.size, [&](u32 rank) { return team.sorted(rank); });
}
