"""Writes the Parquet files that the parquet/ and query/ cases and the Spark benchmark read.

    python native/bench/peers/files.py FOLDER

`x` is the table of the H2O group-by benchmark, and the others are TPC-H's at scale 10. `warm`
has a hundredth of each.
"""

import argparse
import subprocess
from pathlib import Path

import duckdb

FILES = 16
SCALE = 10
H2O_ROWS = 50_000_000
H2O_GROUP_ROWS = 1 << 20


def write_tpch(folder: Path, scale: float) -> None:
    options = [f"--scale-factor={scale}", f"--parts={FILES}"]
    subprocess.run(["tpchgen-cli", "parquet", *options, f"--output-dir={folder}"], check=True)


def write_h2o(folder: Path, total: int) -> None:
    many = total // 100
    counts = [100, 100, many, 100, 100, many, 5, 15, 10**8]
    id1, id2, id3, id4, id5, id6, v1, v2, v3 = (
        f"(1 + hash(range + {stream << 40}) % {count})::INT"
        for stream, count in enumerate(counts, 1)
    )
    columns = f"""printf('id%03d', {id1}) AS id1, printf('id%03d', {id2}) AS id2,
        printf('id%010d', {id3}) AS id3, {id4} AS id4, {id5} AS id5, {id6} AS id6,
        {v1} AS v1, {v2} AS v2, {v3} / 1e6 AS v3"""
    folder.mkdir(parents=True)
    for part in range(FILES):
        start, end = (total * bound // FILES for bound in (part, part + 1))
        rows = duckdb.sql(f"SELECT {columns} FROM range({start}, {end})")
        rows.write_parquet(str(folder / f"{part}.parquet"), row_group_size=H2O_GROUP_ROWS)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    for place, share in [(folder, 1), (folder / "warm", 100)]:
        write_tpch(place, SCALE / share)
        write_h2o(place / "x", H2O_ROWS // share)


if __name__ == "__main__":
    main()
