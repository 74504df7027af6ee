// How many distinct keys each segment has. No two pieces share a key, so their counts add up.
#include "pieces/table.cuh"

struct DistinctGoal {
  FIELDS(DistinctGoal);

  __device__ void note_valid(Piece piece, u32 valid) const {
    if (null_counts && valid < piece.length) atomicAdd(counts + piece.segment, 1);
  }

  __device__ bool wants(Piece) const { return true; }

  __device__ void settle(Piece ties, Key) const { atomicAdd(counts + ties.segment, 1); }
};

using Goal = DistinctGoal;
#include "pieces/split.cuh"

KERNEL(finish_pieces, __launch_bounds__(THREADS, 1024 / THREADS)) {
  const Team team{team_size, THREADS};
  const Piece piece = team.take(pieces, count);
  u32 found = 0;
  const u32 valid = enter_keys(team, source, piece, [&](u32*, bool is_new) { found += is_new; });
  const u32 sums = team.sum(found << 16 | valid);
  if (team.member() > 0 || piece.length == 0) return;
  goal.note_valid(piece, u16(sums));
  atomicAdd(goal.counts + piece.segment, sums >> 16);
}
