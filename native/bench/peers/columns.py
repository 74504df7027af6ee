"""The input columns of ../src/data.rs, as Arrow arrays."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache
from typing import TypeAlias

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

Words: TypeAlias = NDArray[np.uint64]

CHUNK_ROWS = 1 << 16


def mix(seeds: Words) -> Words:
    """The first number of SplitMix64 for each seed."""
    z = seeds + np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return z ^ (z >> np.uint64(31))


def draw(stream: int, bound: int, rows: Words) -> Words:
    return mix(rows + np.uint64(stream << 40)) % np.uint64(bound)


def shuffled(ids: int, rows: Words) -> Words:
    """A permutation of the numbers below `ids`."""
    bits = ids.bit_length()
    found, pending = rows.copy(), np.arange(len(rows))
    while len(pending) > 0:
        for factor in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB):
            product = found[pending] * np.uint64(factor) & np.uint64((1 << bits) - 1)
            found[pending] = product ^ (product >> np.uint64((bits + 1) // 2))
        pending = pending[found[pending] >= ids]
    return found


class Spread(Enum):
    UNIFORM = auto()
    SKEWED = auto()
    RUNS_OF_100 = auto()
    SHUFFLED = auto()


class Spelling(Enum):
    DENSE = auto()
    SPARSE = auto()
    TEXT = auto()


@dataclass(frozen=True)
class Key:
    spelling: Spelling
    ids: int
    spread: Spread = Spread.UNIFORM
    stream: int = 1
    digits: int = 0

    def chunk(self, rows: Words) -> pa.Array:
        ids = draw(self.stream, self.ids, rows)
        if self.spread is Spread.SKEWED:
            ids[draw(5, 10, rows) != 0] = 0
        elif self.spread is Spread.RUNS_OF_100:
            ids = rows // np.uint64(100)
        elif self.spread is Spread.SHUFFLED:
            ids = shuffled(self.ids, rows)
        if self.spelling is Spelling.DENSE:
            return pa.array(ids.astype(np.int32))
        if self.spelling is Spelling.SPARSE:
            return pa.array(mix(ids).view(np.int64))
        text = np.empty((len(ids), 2 + self.digits), np.uint8)
        text[:, :2] = list(b"id")
        for place in range(self.digits):
            text[:, -1 - place] = ids // np.uint64(10**place) % np.uint64(10) + np.uint64(ord("0"))
        offsets = np.arange(len(ids) + 1, dtype=np.int32) * np.int32(text.shape[1])
        return pa.StringArray.from_buffers(len(ids), pa.py_buffer(offsets), pa.py_buffer(text))


@dataclass(frozen=True)
class Longs:
    def chunk(self, rows: Words) -> pa.Array:
        return pa.array(draw(2, 2_000_000, rows).astype(np.int64) - 1_000_000)


@dataclass(frozen=True)
class Doubles:
    stream: int = 3
    tenth_null: bool = False

    def chunk(self, rows: Words) -> pa.Array:
        nulls = draw(9, 10, rows) == 0 if self.tenth_null else None
        return pa.array(draw(self.stream, 100_000_000, rows) / 1e6, mask=nulls)


@dataclass(frozen=True)
class Decimals:
    precision: int
    stream: int = 4

    def chunk(self, rows: Words) -> pa.Array:
        words = np.zeros((len(rows), 2), np.uint64)
        words[:, 0] = draw(self.stream, 10**12, rows)
        buffers = [None, pa.py_buffer(words)]
        return pa.Array.from_buffers(pa.decimal128(self.precision, 4), len(rows), buffers)


Column = Key | Longs | Doubles | Decimals


@cache
def build(column: Column, rows: int) -> pa.ChunkedArray:
    def chunk(start: int) -> pa.Array:
        return column.chunk(np.arange(start, min(rows, start + CHUNK_ROWS), dtype=np.uint64))

    with ThreadPoolExecutor() as pool:
        return pa.chunked_array(list(pool.map(chunk, range(0, rows, CHUNK_ROWS))))
