"""The workloads of ../src/cases.rs, in the terms of each peer."""

from collections.abc import Iterator
from dataclasses import dataclass

import polars as pl

from columns import Column, Decimals, Doubles, Key, Longs, Spelling, Spread


@dataclass(frozen=True)
class Result:
    """One result column. A peer that lacks the operation has None."""

    sql: str | None
    polars: pl.Expr | None


@dataclass(frozen=True)
class Case:
    name: str
    rows: int
    keys: dict[str, Key]
    values: dict[str, Column]
    results: list[Result]
    keys_sorted: bool = False
    where: Result | None = None
    has_totals: bool = True
    """False for lists, and where the peers differ: in ties, estimates and the slope of a point."""
    joined: Key | None = None
    """The key `k` of a second table, which has a row for each id, and a long `v`."""


def aggregate(function: str, column: str = "v") -> Result:
    """For the functions that have one name in both peers."""
    return Result(f"{function}({column})", getattr(pl.col(column), function)())


V = pl.col("v")
COUNT_ALL = Result("count(*)", pl.len())


def all_cases(rows: int) -> Iterator[Case]:
    for size, small in [("10k", 10_000), ("1m", 1_000_000)]:
        name, keys = f"small/sum_sparse_100_rows_{size}", {"k": Key(Spelling.SPARSE, 100)}
        yield Case(name, small, keys, {"v": Longs()}, [aggregate("sum")])
    yield from column_cases(rows)
    yield from expression_cases(rows)
    yield from join_cases(rows)
    yield from rolling_cases(rows)
    yield from group_by_cases(rows)
    yield from kind_cases(rows)


def column_cases(rows: int) -> Iterator[Case]:
    def case(name: str, values: Column, sql: str, polars: pl.Expr | None) -> Case:
        return Case(name, rows, {}, {"v": values}, [Result(sql, polars)])

    half_up, half_even = V.round(2, "half_away_from_zero"), V.round(2, "half_to_even")
    yield case("round/float64_2_half_up", Doubles(), "round(v, 2)", half_up)
    yield case("round/int64_minus2_half_even", Longs(), "round_even(v, -2)", None)
    yield case("round/decimal64_2_half_up", Decimals(18), "round(v, 2)", half_up)
    yield case("round/decimal128_2_half_even", Decimals(38), "round_even(v, 2)", half_even)
    yield case("bits/popcount_int64", Longs(), "bit_count(v)", V.bitwise_count_ones())
    yield case("reduce/sum_float64", Doubles(), "sum(v)", V.sum())
    yield case("scan/sum_int64", Longs(), "sum(v) OVER (ROWS UNBOUNDED PRECEDING)", V.cum_sum())


def expression_cases(rows: int) -> Iterator[Case]:
    a, b, c = pl.col("a"), pl.col("b"), pl.col("c")
    pair: dict[str, Column] = {"a": Doubles(3), "b": Doubles(14)}
    product = [Result("a * (1 - b) * (1 + c)", a * (1 - b) * (1 + c))]
    three = pair | {"c": Doubles(15)}
    yield Case("expr/a_times_1_minus_b_times_1_plus_c", rows, {}, three, product)
    for bound in (1, 50):
        name, where = f"expr/filter_two_columns_{bound}_percent", Result(f"a < {bound}", a < bound)
        kept = [Result("b", b), Result("v", V)]
        yield Case(name, rows, {}, pair | {"v": Longs()}, kept, where=where)
    like = Result("v LIKE '%123%'", V.str.contains("123", literal=True))
    yield Case("expr/like_contains", rows, {}, {"v": Key(Spelling.TEXT, 10**6, digits=10)}, [like])


def join_cases(rows: int) -> Iterator[Case]:
    for size, count in [("1k", 10**3), ("1m", 10**6), ("100m", 10**8)]:
        for spelling in (Spelling.DENSE, Spelling.SPARSE):
            name, ids = f"join/{spelling.name.lower()}_{size}", min(count, rows)
            built = Key(spelling, ids, Spread.SHUFFLED)
            yield Case(name, rows, {}, {"k": Key(spelling, ids)}, [Result("v", V)], joined=built)


def rolling_cases(rows: int) -> Iterator[Case]:
    def case(function: str, values: Longs | Doubles, width: int) -> Case:
        sql = f"{function}(v) OVER (ROWS {width - 1} PRECEDING)"
        polars = getattr(V, f"rolling_{function}")(width, min_samples=1)
        name = f"rolling/{function}_{'int64' if isinstance(values, Longs) else 'float64'}_{width}"
        return Case(name, rows, {}, {"v": values}, [Result(sql, polars)])

    for width in (10, 1000):
        yield case("sum", Longs(), width)
        yield case("max", Doubles(), width)
    for width in (100, 10_000):
        yield case("median", Doubles(), width)


def group_by_cases(rows: int) -> Iterator[Case]:
    dense, sparse, text = Spelling.DENSE, Spelling.SPARSE, Spelling.TEXT
    longs, total = Longs(), [aggregate("sum")]

    def case(name: str, key: Key, values: Column = longs, results: list[Result] = total) -> Case:
        return Case(f"groupby/{name}", rows, {"k": key}, {"v": values}, results)

    sizes = {"4": 4, "100": 100, "10k": 10**4, "1m": 10**6, "10m": 10**7, "100m": 10**8}
    # A shortened run draws from no more keys than it has rows.
    ids = {size: min(count, rows) for size, count in sizes.items()}
    for size in sizes:
        yield case(f"sum_dense_{size}", Key(dense, ids[size]))
        yield case(f"sum_sparse_{size}", Key(sparse, ids[size]))

    yield case("sum_skew90_1m", Key(sparse, ids["1m"], Spread.SKEWED))
    yield case("sum_clustered_1m", Key(sparse, rows, Spread.RUNS_OF_100))
    ascending = {"k": Key(dense, rows, Spread.RUNS_OF_100)}
    yield Case("groupby/sum_presorted_1m", rows, ascending, {"v": longs}, total, keys_sorted=True)

    seven = [aggregate(function) for function in ("sum", "min", "max", "product", "count")]
    seven += [Result("sum(v * v)", (V * V).sum()), COUNT_ALL]
    moments = [aggregate("mean"), Result("stddev_samp(v)", V.std())]
    for size in ("100", "1m"):
        key = Key(sparse, ids[size])
        yield case(f"seven_aggs_nullable_{size}", key, Doubles(tenth_null=True), seven)
        yield case(f"mean_std_{size}", key, Doubles(), moments)
        yield case(f"sum_decimal128_{size}", key, Decimals(38))
        yield case(f"sum_string_{size}", Key(text, ids[size], digits=10))
        yield case(f"median_{size}", key, Doubles(), [aggregate("median")])
        yield case(f"nunique_{size}", key, longs, [Result("count(DISTINCT v)", V.n_unique())])

    two = {"k": Key(dense, min(1000, rows)), "l": Key(sparse, min(1000, rows), stream=6)}
    yield Case("groupby/sum_two_keys_1m", rows, two, {"v": longs}, total)

    flags = {"k": Key(text, 3, digits=1), "l": Key(text, 2, stream=6, digits=1)}
    money: dict[str, Column] = {f"m{stream}": Decimals(18, stream) for stream in range(10, 14)}
    measures: dict[str, Column] = {f"x{stream}": Doubles(stream) for stream in range(14, 17)}
    report = [aggregate("sum", name) for name in money]
    report += [aggregate("mean", name) for name in measures]
    yield Case("groupby/report_8_aggs_6", rows, flags, money | measures, [*report, COUNT_ALL])


def kind_cases(rows: int) -> Iterator[Case]:
    a, b = pl.col("a"), pl.col("b")
    doubles: dict[str, Column] = {"a": Doubles(3)}
    longs: dict[str, Column] = {"v": Longs()}
    yield Case("kinds/ewma", rows, {}, doubles, [Result(None, a.ewm_mean(alpha=0.1))])
    pair, ordered = doubles | {"b": Doubles(14)}, longs | doubles
    first = Result("arg_min(v, a)", V.get(a.arg_min()))
    exact = [("correlation", pair, Result("corr(a, b)", pl.corr(a, b)))]
    open_ended = [
        ("regr_slope", pair, Result("regr_slope(a, b)", pl.cov(a, b) / b.var())),
        ("min_by", ordered, first),
        ("min_by_last", ordered, first),
        ("mode", longs, Result("mode(v)", V.mode().first())),
        ("top_10", longs, Result("max(v, 10)", V.top_k(10))),
        ("approx_nunique", longs, Result("approx_count_distinct(v)", V.approx_n_unique())),
        ("approx_median", doubles, Result("approx_quantile(a, 0.5)", a.quantile(0.5, "lower"))),
    ]
    for size, ids in [("100", 100), ("1m", 10**6)]:
        keys = {"k": Key(Spelling.SPARSE, min(ids, rows))}
        for kinds, has_totals in [(exact, True), (open_ended, False)]:
            for kind, values, result in kinds:
                name = f"kinds/{kind}_{size}"
                yield Case(name, rows, keys, values, [result], has_totals=has_totals)
