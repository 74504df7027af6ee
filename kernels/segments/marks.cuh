// Marks: a bit for each row that starts a segment.
#pragma once
#include "common/warp.cuh"

static_assert(CHUNK_ROWS == WARP * WARP, "a warp holds the marks of a chunk, a word to a lane");
