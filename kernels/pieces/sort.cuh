// Sorts the valid keys of each segment to the front of that segment's rows.
#pragma once
#include "pieces/team.cuh"

struct SortGoal {
  FIELDS(SortGoal);

  __device__ void note_valid(Piece piece, u32 valid) const { valid_counts[piece.segment] = valid; }

  __device__ bool wants(Piece) const { return true; }

  // Ties may be too many for one thread, so they are left to `write_ties`.
  __device__ void settle(Piece, Key) const {}
};

using Goal = SortGoal;
#include "pieces/split.cuh"

KERNEL(finish_pieces, __launch_bounds__(THREADS, 1024 / THREADS)) {
  const Team team{team_size, THREADS};
  const Piece piece = team.take(pieces, count);
  Key* target = goal.sorted + goal.offsets[piece.segment] + piece.rank;
  const u32 valid = team.sort(source, piece);
  if (source.is_first_round && team.member() == 0 && valid > 0) goal.note_valid(piece, valid);
  for (u32 rank = team.member(); rank < valid; rank += team.size) target[rank] = team.sorted(rank);
}

// A block a tile, which here is a range of ranks. A warp writes each run of ties that lies in it.
KERNEL(write_ties, __launch_bounds__(THREADS)) {
  const Tile tile(round);
  if (!tile.has_bucket()) return;
  const u32 bucket = tile.own_bucket(), first = tile.large.piece.rank + tile.first;
  const u32 start = max(round.tie_ranks[bucket], first);
  const u32 end = min(round.tie_ranks[bucket] + round.ties[bucket], first + TILE);
  const Key splitter = round.splitters[bucket];
  Key* target = goal.sorted + goal.offsets[tile.large.piece.segment];
  for (u32 waiting = __ballot_sync(ALL_LANES, start < end); waiting; waiting &= waiting - 1) {
    u32 owner = __ffs(waiting) - 1, from = shuffle(start, owner), to = shuffle(end, owner);
    Key key = shuffle(splitter, owner);
    for (u32 rank = from + lane(); rank < to; rank += WARP) target[rank] = key;
  }
}
