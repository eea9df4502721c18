"""DuckDB, on tables of its own. Each result stays in DuckDB, as in db-benchmark."""

from collections.abc import Callable
from functools import partial

import duckdb
from queries import GROUP_KEYS, JOINS, Frame, Summary, group_table, join_tables
from serve import Array, Work, serve

AGGREGATES = {
    "sum_by_text": "sum(v1)",
    "sum_by_two_texts": "sum(v1)",
    "means": "avg(v1), avg(v2), avg(v3)",
    "median": "quantile_cont(v3, 0.5), stddev(v3)",
    "many_texts": "sum(v1), avg(v3)",
    "many_integers": "sum(v1), sum(v2), sum(v3)",
    "range": "max(v1) - min(v2)",
    "six_keys": "sum(v3), count(*)",
    "correlation": "pow(corr(v1, v2), 2)",
}


def work_for(query: str, **frames: Frame) -> Work:
    database = duckdb.connect()
    for name, frame in frames.items():
        columns = []
        for column, dtype in frame.schema.items():
            if dtype.is_numeric():
                columns.append(column)
                continue
            database.register("texts", dtype.categories.to_frame())
            database.execute(
                f"CREATE TYPE IF NOT EXISTS {column}_text AS ENUM (FROM texts)"
            )
            columns.append(f"{column}::{column}_text AS {column}")
        database.register("frame", frame)
        database.execute(
            f"CREATE TABLE {name} AS SELECT {','.join(columns)} FROM frame"
        )

    def work() -> Summary:
        database.execute(f"CREATE OR REPLACE TABLE result AS {query}")
        return Summary(lambda: database.table("result").pl())

    return work


def group_query(name: str, *columns: Array) -> Work:
    keys = ",".join(GROUP_KEYS[name])
    query = f"SELECT {keys}, {AGGREGATES[name]} FROM x GROUP BY {keys}"
    return work_for(query, x=group_table(*columns))


def join_query(how: str, has_text_keys: bool, *columns: Array) -> Work:
    x, y = join_tables(has_text_keys, *columns)
    return work_for(f"FROM x {how} JOIN y USING (id)", x=x, y=y)


TASKS: dict[str, Callable[..., Work]] = {
    **{f"query/{name}": partial(group_query, name) for name in GROUP_KEYS},
    **{f"query/{name}": partial(join_query, *join) for name, join in JOINS.items()},
}

if __name__ == "__main__":
    serve(duckdb.__version__, TASKS)
