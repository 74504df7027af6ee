"""Times warpfold's CPU backend, DuckDB and Polars on the same data and threads.

From the root of the repository:

    pip install -r native/bench/peers/requirements.txt
    python native/bench/peers/files.py DATA
    python native/bench/peers/compare.py --data DATA

This writes cpu.tsv, and warpfold's times on fewer threads to cpu-scaling.tsv.
"""

import argparse
import csv
import math
import os
import re
import subprocess
import sys
from collections.abc import Iterable, Iterator
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from engines import Measurement

CARGO_RUN = ["cargo", "run", "--quiet", "--release", "--package", "warpfold-bench", "--"]
SCALING_CASES = [
    "round/float64_2_half_up",
    "groupby/sum_sparse_100",
    "groupby/sum_sparse_1m",
    "groupby/sum_sparse_10m",
    "groupby/seven_aggs_nullable_100",
]

Row = dict[str, str]


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("pattern", nargs="?", default="", help="a regular expression that selects cases")
    add("--rows", type=int, default=20_000_000)
    add("--data", type=Path, help="the folder that files.py filled, for the query/ cases")
    add("--threads", type=int, default=os.cpu_count())
    add("--warm-ups", type=int, default=2)
    add("--repetitions", type=int, default=7)
    add("--bench", help="a built warpfold-bench, to use in place of cargo")
    add("--output", type=Path, default=Path("docs/benchmarks"), help="the folder for the tables")
    add("--no-scaling", action="store_true", help="leaves out cpu-scaling.tsv")
    return parser.parse_args()


def in_warpfold(options: argparse.Namespace, names: list[str], threads: int) -> dict[str, Row]:
    """The rows that warpfold-bench prints, by case. It checks its own answers in full."""
    command = [options.bench] if options.bench else CARGO_RUN
    command = [*command, f"--rows={options.rows}", f"--warm-ups={options.warm_ups}"]
    command += [f"--repetitions={options.repetitions}", *(f"^{name}$" for name in names)]
    command += [f"--data={options.data}"] if options.data else []
    settings = os.environ | {"WARPFOLD_BACKEND": "cpu", "WARPFOLD_THREADS": str(threads)}
    done = subprocess.run(command, env=settings, stdout=subprocess.PIPE, text=True, check=True)
    return {row["case"]: row for row in csv.DictReader(done.stdout.splitlines(), delimiter="\t")}


def check(name: str, result_rows: int, peers: "list[Measurement]") -> None:
    """All three must agree on the rows, and the peers on the total of each column."""
    if any(peer.result_rows != result_rows for peer in peers):
        sys.exit(f"{name}: warpfold has {result_rows} rows, and the peers {peers}")
    for first, last in zip(peers[0].totals, peers[-1].totals, strict=True):
        # Long products overflow, to an infinity or a NaN as their order has it.
        is_finite = math.isfinite(first) or math.isfinite(last)
        if is_finite and not math.isclose(first, last, rel_tol=1e-4):
            sys.exit(f"{name}: the peers disagree: {peers}")


def comparison(options: argparse.Namespace) -> Iterator[Row]:
    # Polars reads this when it is imported.
    os.environ["POLARS_MAX_THREADS"] = str(options.threads)
    from cases import Case, all_cases
    from engines import Clock, in_duckdb, in_polars
    from queries import QueryCase, query_cases

    known: list[Case | QueryCase] = [*all_cases(options.rows)]
    known += query_cases() if options.data else []
    cases = [case for case in known if re.search(options.pattern, case.name)]
    if not cases:
        sys.exit("no case matches")
    ours = in_warpfold(options, [case.name for case in cases], options.threads)
    clock = Clock(options.warm_ups, options.repetitions)
    for case in cases:
        duckdb: Measurement | None
        polars: Measurement | None
        if isinstance(case, QueryCase):
            duckdb = case.in_duckdb(options.data, options.threads, clock)
            polars = case.in_polars(options.data, clock)
        else:
            duckdb, polars = in_duckdb(case, options.threads, clock), in_polars(case, clock)
        peers = [peer for peer in (duckdb, polars) if peer]
        check(case.name, int(ours[case.name]["result_rows"]), peers)
        yield {
            "case": case.name,
            "warpfold_ms": f"{float(ours[case.name]['median_ms']):.3f}",
            "duckdb_ms": f"{duckdb.median_ms:.3f}" if duckdb else "",
            "polars_ms": f"{polars.median_ms:.3f}" if polars else "",
            "threads": str(options.threads),
        }


def scaling(options: argparse.Namespace) -> Iterator[Row]:
    counts = sorted(
        {1 << power for power in range(options.threads.bit_length())} | {options.threads}
    )
    runs = {threads: in_warpfold(options, SCALING_CASES, threads) for threads in counts}
    for name in SCALING_CASES:
        times = {threads: float(run[name]["median_ms"]) for threads, run in runs.items()}
        for threads, ms in times.items():
            row = {"case": name, "threads": str(threads), "warpfold_ms": f"{ms:.3f}"}
            yield row | {"speed_up": f"{times[1] / ms:.2f}"}


def write(path: Path, rows: Iterable[Row]) -> None:
    """Prints rows as they come, and replaces the file only once all have."""
    lines: list[str] = []
    for row in rows:
        added = [] if lines else ["\t".join(row)]
        added.append("\t".join(row.values()))
        print(*added, sep="\n", flush=True)
        lines += added
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join(lines) + "\n")


def main() -> None:
    options = parse_options()
    print(f"DuckDB {version('duckdb')}, Polars {version('polars')}", file=sys.stderr)
    write(options.output / "cpu.tsv", comparison(options))
    if not options.no_scaling:
        write(options.output / "cpu-scaling.tsv", scaling(options))


if __name__ == "__main__":
    main()
