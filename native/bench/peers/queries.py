"""The query/ cases of ../src/files, in DuckDB and in Polars."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from pathlib import Path

import duckdb
import polars as pl

from engines import Clock, Measurement, in_faster_polars_engine, timed_in_duckdb

QUANTITY, PRICE = pl.col("l_quantity"), pl.col("l_extendedprice")
DISCOUNT, SHIPPED = pl.col("l_discount"), pl.col("l_shipdate")
KEYS = ["l_returnflag", "l_linestatus"]


@dataclass(frozen=True)
class Query:
    """Its results are named r0, r1 and so on."""

    columns: list[str]
    results: int
    sql: str
    polars: Callable[[pl.LazyFrame], pl.LazyFrame]


def tpch_1(lineitem: pl.LazyFrame) -> pl.LazyFrame:
    discounted = PRICE * (1 - DISCOUNT)
    sums = [QUANTITY, PRICE, discounted, discounted * (1 + pl.col("l_tax"))]
    results = [value.sum() for value in sums] + [v.mean() for v in (QUANTITY, PRICE, DISCOUNT)]
    named = {f"r{at}": result for at, result in enumerate([*results, pl.len()])}
    return lineitem.filter(SHIPPED.le(date(1998, 9, 2))).group_by(KEYS).agg(**named).sort(KEYS)


def tpch_6(lineitem: pl.LazyFrame) -> pl.LazyFrame:
    in_year = SHIPPED.is_between(date(1994, 1, 1), date(1995, 1, 1), closed="left")
    usual = DISCOUNT.is_between(Decimal("0.05"), Decimal("0.07"))
    return lineitem.filter(in_year, usual, QUANTITY.lt(24)).select(r0=(PRICE * DISCOUNT).sum())


SIX_COLUMNS = ["l_quantity", "l_extendedprice", "l_discount", "l_shipdate"]
QUERIES = {
    "tpch_1": Query(
        [*SIX_COLUMNS, "l_tax", *KEYS],
        8,
        """SELECT l_returnflag, l_linestatus, sum(l_quantity) r0, sum(l_extendedprice) r1,
            sum(l_extendedprice * (1 - l_discount)) r2,
            sum(l_extendedprice * (1 - l_discount) * (1 + l_tax)) r3,
            avg(l_quantity) r4, avg(l_extendedprice) r5, avg(l_discount) r6, count(*) r7
        FROM lineitem WHERE l_shipdate <= DATE '1998-09-02' GROUP BY 1, 2 ORDER BY 1, 2""",
        tpch_1,
    ),
    "tpch_6": Query(
        SIX_COLUMNS,
        1,
        """SELECT sum(l_extendedprice * l_discount) r0 FROM lineitem
        WHERE l_shipdate >= DATE '1994-01-01' AND l_shipdate < DATE '1995-01-01'
            AND l_discount BETWEEN 0.05 AND 0.07 AND l_quantity < 24""",
        tpch_6,
    ),
}


@dataclass(frozen=True)
class QueryCase:
    name: str
    query: Query
    in_memory: bool

    def names(self) -> list[str]:
        return [f"r{at}" for at in range(self.query.results)]

    def in_duckdb(self, data: Path, threads: int, clock: Clock) -> Measurement:
        with duckdb.connect(config={"threads": threads}) as database:
            # It would otherwise keep the files' bytes from one call to the next.
            database.execute("SET enable_external_file_cache = false")
            files = database.read_parquet([str(file) for file in lineitem_files(data)])
            if self.in_memory:
                files.select(*self.query.columns).create("lineitem")
            else:
                files.create_view("lineitem")
            return timed_in_duckdb(database, self.query.sql, self.names(), clock)

    def in_polars(self, data: Path, clock: Clock) -> Measurement:
        def scan() -> pl.LazyFrame:
            return pl.scan_parquet(lineitem_files(data)).select(self.query.columns)

        source = scan().collect().rechunk().lazy if self.in_memory else scan
        return in_faster_polars_engine(lambda: self.query.polars(source()), self.names(), clock)


def lineitem_files(data: Path) -> list[Path]:
    return sorted((data / "lineitem").iterdir())


def query_cases() -> list[QueryCase]:
    return [
        QueryCase(f"query/{name}_{source}", query, source == "in_memory")
        for name, query in QUERIES.items()
        for source in ("in_memory", "from_parquet")
    ]
