// The commonest key of each segment. Each piece offers its own. Pieces are in the order of their
// keys, so a piece's rank settles a tie between two, and names a place for its candidate.
#include "pieces/table.cuh"

struct Candidate {
  Key key;
  u32 count;
};

struct ModeGoal {
  FIELDS(ModeGoal);

  __device__ Candidate better(Candidate a, Candidate b) const {
    bool wins = a.count != b.count ? a.count > b.count : (a.key > b.key) == bool(prefers_last);
    return wins ? a : b;
  }

  // Is its own inverse.
  __device__ u32 preference(u32 rank) const { return prefers_last ? rank : ~rank; }

  __device__ void offer(Piece piece, Candidate candidate) const {
    candidates[offsets[piece.segment] + piece.rank] = candidate.key;
    raise(best + piece.segment, u64(candidate.count) << 32 | preference(piece.rank));
  }

  __device__ void note_valid(Piece, u32) const {}

  __device__ bool wants(Piece) const { return true; }

  __device__ void settle(Piece ties, Key key) const { offer(ties, {key, ties.length}); }
};

using Goal = ModeGoal;
#include "pieces/split.cuh"

KERNEL(finish_pieces, __launch_bounds__(THREADS, 1024 / THREADS)) {
  __shared__ Candidate of_warps[THREADS / WARP];
  const Team team{team_size, THREADS};
  const Piece piece = team.take(pieces, count);
  // The last of a key's rows to be counted sees its whole count.
  Candidate own{};
  enter_keys(team, source, piece, [&](u32* slot, bool) {
    u32 held = atomicAdd(slot, 1 << 16);
    own = goal.better(own, {key_in(held), (held >> 16) + 1});
  });
  for (u32 distance = 1; distance < min(team.size, WARP); distance *= 2) {
    u32 partner = lane() ^ distance;
    own = goal.better(own, {shuffle(own.key, partner), shuffle(own.count, partner)});
  }
  if (team.size > WARP) {
    if (lane() == 0) of_warps[threadIdx.x / WARP] = own;
    __syncthreads();
  }
  if (team.member() > 0 || piece.length == 0) return;
  for (u32 warp = 1; warp < team.size / WARP; ++warp) {
    own = goal.better(own, of_warps[threadIdx.x / WARP + warp]);
  }
  goal.offer(piece, own);
}

// A thread a segment.
KERNEL(read_modes) {
  const u64 segment = thread_index();
  if (segment >= segments) return;
  const u64 best = goal.best[segment];
  const Key key = best ? goal.candidates[goal.offsets[segment] + goal.preference(best)] : 0;
  store_element(modes, width, segment, value_of_key(key, encoding));
}
