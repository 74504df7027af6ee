"""Timing a case in DuckDB and in Polars.

Inputs are in the engine's own format before the clock starts. A result is materialised inside the
engine and never fetched; freeing it is not timed.
"""

import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Literal, TypeVar

import duckdb
import polars as pl
import pyarrow as pa

from cases import Case
from columns import Key, Longs, build

T = TypeVar("T")
PolarsEngine = Literal["in-memory", "streaming"]


@dataclass(frozen=True)
class Clock:
    warm_ups: int
    repetitions: int

    def median_ms(self, call: Callable[[], float], warmed: int = 0) -> float:
        for _ in range(self.warm_ups - warmed):
            call()
        return statistics.median(call() for _ in range(self.repetitions))


@dataclass(frozen=True)
class Measurement:
    median_ms: float
    result_rows: int
    totals: list[float]
    """The sum of each result column."""


def timed(call: Callable[[], T]) -> tuple[float, T]:
    start = time.perf_counter()
    result = call()
    return (time.perf_counter() - start) * 1e3, result


def arrow_table(case: Case) -> pa.Table:
    columns = case.keys | case.values
    return pa.table({name: build(column, case.rows) for name, column in columns.items()})


def joined_table(key: Key) -> pa.Table:
    return pa.table({"k": build(key, key.ids), "v": build(Longs(), key.ids)})


def in_duckdb(case: Case, threads: int, clock: Clock) -> Measurement | None:
    if any(result.sql is None for result in case.results):
        return None
    names = [f"r{index}" for index in range(len(case.results))]
    results = [f"{result.sql} AS {name}" for result, name in zip(case.results, names, strict=True)]
    query = f"SELECT {', '.join([*case.keys, *results])} FROM input"
    if case.joined:
        query += " JOIN joined USING (k)"
    if case.where:
        query += f" WHERE {case.where.sql}"
    if case.keys:
        query += f" GROUP BY {', '.join(case.keys)}"
    with duckdb.connect(config={"threads": threads}) as database:
        database.register("arrow", arrow_table(case))
        database.execute("CREATE TABLE input AS FROM arrow")
        if case.joined:
            database.register("arrow", joined_table(case.joined))
            database.execute("CREATE TABLE joined AS FROM arrow")
        # Groups and joined rows may come in any order, but those of an element-wise result may not.
        database.execute(f"SET preserve_insertion_order = {not (case.keys or case.joined)}")
        return timed_in_duckdb(database, query, names if case.has_totals else [], clock)


def timed_in_duckdb(
    database: duckdb.DuckDBPyConnection, query: str, names: list[str], clock: Clock
) -> Measurement:
    def call() -> float:
        database.execute("DROP TABLE IF EXISTS result")
        return timed(lambda: database.execute(f"CREATE TEMP TABLE result AS {query}"))[0]

    median_ms = clock.median_ms(call)
    sums = "".join(f", sum({name}::DOUBLE)" for name in names)
    [(rows, *totals)] = database.execute(f"SELECT count(*){sums} FROM result").fetchall()
    return Measurement(median_ms, rows, totals)


def in_polars(case: Case, clock: Clock) -> Measurement | None:
    results = {f"r{at}": r.polars for at, r in enumerate(case.results) if r.polars is not None}
    if len(results) < len(case.results):
        return None
    frame = pl.DataFrame(arrow_table(case)).rechunk()
    if case.keys_sorted:
        frame = frame.set_sorted(next(iter(case.keys)))
    rows = frame.lazy()
    if case.joined:
        rows = rows.join(pl.DataFrame(joined_table(case.joined)).rechunk().lazy(), on="k")
    if case.where and case.where.polars is not None:
        rows = rows.filter(case.where.polars)
    query = rows.group_by(*case.keys).agg(**results) if case.keys else rows.select(**results)
    return in_faster_polars_engine(lambda: query, list(results) if case.has_totals else [], clock)


def in_faster_polars_engine(
    query: Callable[[], pl.LazyFrame], names: list[str], clock: Clock
) -> Measurement:
    def run(engine: PolarsEngine) -> tuple[float, pl.DataFrame]:
        return timed(lambda: query().collect(engine=engine))

    def call(engine: PolarsEngine) -> float:
        return run(engine)[0]

    engines: list[PolarsEngine] = ["in-memory", "streaming"]
    first_ms = {}
    for engine in engines:
        first_ms[engine], answer = run(engine)
    totals = answer.select(pl.col(*names).cast(pl.Float64).sum()).row(0) if names else ()
    # One call is enough to rule out an engine that is far behind.
    close = [engine for engine in engines if first_ms[engine] < 2 * min(first_ms.values())]
    times = [clock.median_ms(partial(call, engine), warmed=1) for engine in close]
    return Measurement(min(times), answer.height, list(totals))
