// Marks: a bit for each row that starts a segment.
#pragma once
#include "common/warp.cuh"

// The rows whose marks a warp holds, a word to a lane.
constexpr u32 CHUNK = WARP * WARP;
