"""Checks that warpfold reads each Parquet file in a folder as pyarrow does.

warpfold copies each file, and pyarrow must find the same values in the copy as in the original.
DuckDB must find them in the copy too, so this checks the writer as well. A column may be refused
by name. It needs Cargo, pyarrow and DuckDB. WARPFOLD_BACKEND chooses the backend.
"""

import argparse
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq

COPY = ["cargo", "run", "--quiet", "--package", "warpfold", "--example", "copy_parquet", "--"]
REFUSAL = re.compile(r'column "(?P<path>.*)": (?P<what>.*) is not supported')

# pyarrow takes an INT96's day as unsigned, so it gives a time before day 0 only when it wraps.
FIRST_INT96_MICROS = -2_440_588 * 86_400_000_000


class Mismatch(Exception):
    """The file was read wrongly, or refused without a name."""


def read(path: Path) -> Any:
    return pq.ParquetFile(path, coerce_int96_timestamp_unit="us").read()


def copy(original: Path, target: Path, columns: list[str]) -> dict[str, str]:
    """Copies the columns that can be read, and returns why each other one was refused."""
    refused: dict[str, str] = {}
    while wanted := [name for name in columns if name not in refused]:
        run = subprocess.run(
            [*COPY, str(original), str(target), *wanted],
            cwd=Path(__file__).parent,
            capture_output=True,
            text=True,
        )
        if run.returncode == 0:
            break
        refusal = REFUSAL.search(run.stderr)
        path = f"{refusal['path']}." if refusal else ""
        name = next((name for name in wanted if path.startswith(f"{name}.")), None)
        if refusal is None or name is None:
            raise Mismatch(run.stderr.strip())
        refused[name] = refusal["what"]
    return refused


def countable(kind: Any) -> Any:
    """The same type with integers for timestamps, since Python's own end at the year 9999."""
    if pa.types.is_timestamp(kind):
        return pa.int64()
    if pa.types.is_list(kind):
        return pa.list_(countable(kind.value_type))
    if pa.types.is_struct(kind):
        return pa.struct([(field.name, countable(field.type)) for field in kind])
    return kind


def compare(what: str, expected: Any, found: Any) -> None:
    """Compares by repr, so that NaN equals itself and the two zeros differ."""
    rows = [
        [repr(value) for value in column.cast(found.type).cast(countable(found.type)).to_pylist()]
        for column in (expected, found)
    ]
    if len(rows[0]) != len(rows[1]):
        raise Mismatch(f"{what} has {len(rows[1])} rows, not {len(rows[0])}")
    for row, (wanted, got) in enumerate(zip(*rows, strict=True)):
        if wanted != got:
            raise Mismatch(f"{what} has {got} in row {row}, not {wanted}")


def unwrapped(expected: Any, found: Any) -> tuple[Any, Any]:
    """Leaves out the rows of an INT96 column that pyarrow cannot read."""
    micros = expected.cast(pa.int64()).to_pylist()
    mask = pa.array([it is None or it >= FIRST_INT96_MICROS for it in micros], pa.bool_())
    return expected.filter(mask), found.filter(mask)


def check(original: Path, target: Path) -> str:
    columns = pq.read_schema(original).names
    refused = copy(original, target, columns)
    kept = [name for name in columns if name not in refused]
    notes = [f"{name} is refused ({what})" for name, what in refused.items()]
    int96 = {leaf.path for leaf in pq.ParquetFile(original).schema if leaf.physical_type == "INT96"}
    if kept:
        expected, found = read(original), read(target)
        by_duckdb = duckdb.read_parquet(str(target)).to_arrow_table()
        for name in kept:
            pair = (expected[name], found[name])
            if name in int96:
                pair = unwrapped(*pair)
            if left_out := len(expected) - len(pair[0]):
                notes.append(f"pyarrow wraps {left_out} of the times in {name}")
            compare(f"column {name}", *pair)
            compare(f"column {name}, in DuckDB,", by_duckdb[name], found[name])
    return "".join(f"; {note}" for note in notes)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    files = sorted(parser.parse_args().folder.resolve().glob("*.parquet"))
    if not files:
        parser.error("the folder has no .parquet file")
    failures = 0
    with tempfile.TemporaryDirectory() as scratch:
        for file in files:
            try:
                print(f"{file.name}: equal{check(file, Path(scratch, file.name))}")
            except (Mismatch, pa.ArrowException, duckdb.Error, OSError) as failure:
                failures += 1
                print(f"{file.name}: FAILED: {failure}")
    print(f"{len(files) - failures} of {len(files)} files passed")
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
