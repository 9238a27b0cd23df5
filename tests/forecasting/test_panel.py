"""A forecast takes its data as it comes, and says truly how it read it."""

import itertools
from contextlib import ExitStack
from datetime import date

import duckdb
import pytest

from woodduck.errors import WoodduckError
from woodduck.forecasting.panel.hint import horizon_hint
from woodduck.forecasting.panel.layout import Layout
from woodduck.forecasting.panel.new_rows import panel_of_new_rows
from woodduck.forecasting.panel.posing import pose_forecast
from woodduck.problem.posing import pose
from woodduck.settings.study import Study
from woodduck.warehouse import Database
from woodduck.warehouse.schema import create_schema

# Two shops over the 70 days from Monday 1 January 2024, and 3 more days with no sales yet.
DAYS = """(
    select shop, date '2024-01-01' + n::integer as day, n, 1 + hash(n, shop) % 5 as price,
        case when n < 70 then 100 + hash(shop, n) % 30 end as units
    from range(73) r(n), unnest(['a', 'b']) s(shop)
)"""
SALES = f"select shop, day, units from {DAYS} where n < 70"
PRICED = f"select shop, day, units, price from {DAYS}"


class Bench:
    def __init__(self, folder, stack):
        self.folder, self.stack, self.numbers = folder, stack, itertools.count()

    def file(self, query):
        path = self.folder / f"{next(self.numbers)}.csv"
        duckdb.execute(f"copy ({query}) to '{path}'")
        return path

    def open(self):
        path = self.folder / f"{next(self.numbers)}.duckdb"
        self.db = self.stack.enter_context(Database(path, writable=True))
        return self.db

    def pose(self, query, **options):
        study = Study(data=self.file(query), **{"target": "units", "horizon": 3} | options)
        self.problem = pose_forecast(self.open(), study)
        return self.problem

    def again(self, query):
        self.db.close()
        self.db = self.stack.enter_context(Database(self.db.path))
        layout = Layout.from_json(self.problem.info["layout"])
        assert layout == self.problem.panel.layout
        run = self.problem
        return panel_of_new_rows(self.db, layout, run.reading, self.file(query), run.study)

    def requests(self, schema="main"):
        shown = "columns(* exclude (_request, _series, _period))::varchar"
        rows = self.db.rows(f"select {shown} from {schema}.requests order by _request")
        return [" ".join(row) for row in rows]


@pytest.fixture
def bench(tmp_path):
    with ExitStack() as stack:
        yield Bench(tmp_path, stack)


def kinds(posed):
    return [finding.kind for finding in posed.findings]


@pytest.mark.parametrize(
    ("time", "every", "following"),
    [
        ("last_day(date '2022-01-01' + to_months(n)) as t", "month", "2024-02-29"),
        ("last_day(date '2018-03-01' + to_months(3 * n)) as t", "quarter", "2024-06-30"),
        ("date '2024-01-04' + 7 * n as t", "week", "2024-06-27"),
        ("(2018 + n // 4) || '-Q' || (n % 4 + 1) as t", "quarter", "2024-Q2"),
        ("strftime(date '2020-07-06' + 7 * n, '%G-W%V') as t", "week", "2020-W53"),
        ("202201 + n // 12 * 100 + n % 12 as period", "month", "202402"),
        ("strftime(date '2024-01-07' + n, '%Y%m%d') as date", "day", "2024-02-01"),
        ("2022 + n // 12 as year, n % 12 + 1 as month", "month", "2024 2"),
        ("2022 + n // 12 as yr, monthname(make_date(1, n % 12 + 1, 1)) mon", "month", "2024 February"),
        ("date '2024-01-01' + n // 24 as day, n % 24 as hr", "hour", "2024-01-02 1"),
        ("1999 + n as year", "year", "2024"),
        ("5 * n as step", "step", "125"),
        ("(date '2024-03-20' + n) || if(n < 12, 'T00:00+01:00', 'T00:00+02:00') t", "day", "2024-04-14"),
    ],
)  # fmt: skip
def test_future_times_are_written_as_the_data_writes_them(bench, time, every, following):
    query = f"select {time}, 50 + n % 7 as units from (select range::integer n from range(25))"
    problem = bench.pose(query, horizon=1)
    assert (problem.info["every"], problem.info["absent"]) == (every, None)
    assert (problem.panel.origin, bench.requests()) == (24, [following])


def test_a_clock_change_is_neither_a_repeat_nor_a_gap(bench):
    local = "timezone('Europe/Berlin', timestamptz '2024-03-29 00:00Z' + to_hours(n))"
    problem = bench.pose(f"select {local} as t, 50 as units from range(5200) r(n)")
    assert (problem.info["absent"], problem.findings) == (None, [])
    assert bench.db.values("select distinct units from observations") == [50]


def test_a_code_and_its_name_are_one_choice_of_series(bench):
    problem = bench.pose(f"select *, upper(shop) as title from ({SALES})")
    assert (problem.panel.layout.series, problem.panel.layout.static) == (("shop",), ("title",))
    assert bench.requests()[2:4] == ["a 2024-03-13", "b 2024-03-11"]


def test_order_lines_are_summed_to_whole_iso_weeks_once_asked(bench):
    lines = """
        select n as order_id, timestamp '2024-01-03' + to_minutes(97 * n) as placed,
            if(n % 2 = 0, 'a', 'b') as shop, 2 as units
        from range(1050) r(n)"""
    with pytest.raises(WoodduckError, match="--every day"):
        bench.pose(lines)
    problem = bench.pose(lines, every="week")
    assert kinds(problem) == ["unfinished_period", "unfinished_period", "one_series"]
    assert "shop" in problem.info["series_reason"]
    assert problem.roles["order_id"].role == "identifier"
    assert bench.db.value("select min(placed) from periods") == date(2024, 1, 8)
    assert set(bench.db.values("select units from observations")) <= {206, 208}
    assert bench.requests()[0] == "2024-03-11"


@pytest.mark.parametrize(
    ("units", "absent", "rows"),
    [("1 + n % 3", "zero", 140), ("n % 3", "unknown", 130), ("units", "unknown", 130)],
)
def test_gaps_are_zeros_only_where_the_data_leaves_its_zeros_out(bench, units, absent, rows):
    kept = "n < 70 and (shop = 'a' or n not between 20 and 29)"
    problem = bench.pose(f"select shop, day, {units} as units from {DAYS} where {kept}")
    assert problem.info["absent"] == absent
    assert bench.db.value("select count(*) from observations") == rows


def test_closed_days_and_ended_series_are_not_forecast_but_slow_sellers_are(bench):
    sales = f"""
        select shop, day, units from {DAYS} where n < 68 and n % 7 < 5 and (shop = 'a' or n < 30)
        union all select 'c', day, units from {DAYS} where shop = 'a' and n in (0, 21, 42)"""
    bench.pose(sales, series=["SHOP"])
    assert bench.requests() == ["a 2024-03-11", "c 2024-03-11"]


@pytest.mark.parametrize("last", ["if(shop = 'a', units, null)", "units // 10"])
def test_an_unfinished_last_period_is_forecast_instead(bench, last):
    sales = f"select shop, day, if(n = 69, {last}, units) as units from {DAYS} where n < 70"
    problem = bench.pose(sales, predict=bench.file(f"select shop, day from {DAYS} where n > 69"))
    assert (problem.panel.origin, problem.study.horizon) == (68, 4)
    assert "unfinished_period" in kinds(problem)


def test_a_stray_date_does_not_stretch_the_history(bench):
    problem = bench.pose(f"{SALES} union all select 'a', date '1900-01-01', 100")
    assert (problem.panel.origin, kinds(problem)) == (69, ["stray_times"])


def test_only_columns_that_the_future_really_fills_are_known(bench):
    problem = bench.pose(f"""
        select shop, day, units, price, units // 3 as visits,
            coalesce(units * price, 0) as revenue, coalesce(units * 1.2, n) as gross,
            if(n < 72, n % 2, null) as promo
        from {DAYS}""")
    layout = problem.panel.layout
    assert (layout.known, layout.past_only) == (("price", "promo"), ("visits", "revenue", "gross"))
    assert kinds(problem) == ["not_known", "not_known", "partly_known"]
    ahead = "select count(price), count(gross), count(units) from observations where _period > 69"
    assert bench.db.rows(ahead) == [(6, 0, 0)]


def test_a_filled_zero_is_not_given_away_by_a_blank_known_column(bench):
    bench.pose(f"select * replace (1 + units % 3 as units) from ({PRICED}) where day(day) != 9")
    assert bench.db.rows("select count(*), count(price) from observations where units = 0") == [
        (6, 6)
    ]


def test_rows_to_predict_keep_their_order_and_replace_the_tables_own(bench):
    asked = "from (values ('b', '2024-03-12', 9), ('new', '2024-03-11', 1)) t(shop, day, price)"
    problem = bench.pose(PRICED, predict=bench.file(asked))
    assert bench.requests() == ["b 2024-03-12", "new 2024-03-11"]
    given = "select price from requests left join observations using (_series, _period)"
    assert bench.db.values(f"{given} order by _request") == [9, None]
    assert kinds(problem) == ["new_series"]


def test_a_week_takes_the_name_of_its_holiday(bench):
    bench.pose(SALES, every="week", holidays="de-by")
    assert bench.db.values("select _holiday from periods limit 2") == ["New Year's Day", None]


@pytest.mark.parametrize(
    ("query", "options", "advice"),
    [
        (SALES, {"weight": "units"}, "weight does not suit"),
        (SALES, {"holidays": "Mars"}, "such as US"),
        (SALES, {"holidays": "DE-XX"}, "Give DE alone"),
        (SALES, {"every": "hour"}, "Give --every day"),
        (SALES, {"target": "shop"}, "a target of numbers"),
        (SALES, {"predict": "select 'a' shop, '2024-03-20' as day"}, "--horizon 10"),
        (SALES, {"predict": "select 'a' shop, '2024-03-10' as day"}, "only later rows"),
        (SALES, {"predict": "select '2024-03-11' as day"}, "lacks 'shop'"),
        (f"{SALES} union all ({SALES} limit 1)", {}, "2 rows of '.' for .*--every day"),
        (f"select day, units from ({SALES})", {}, "give --every day"),
        (f"select shop, units from ({SALES})", {}, "needs a time column"),
        (
            f"select *, (ascii(shop) + day(day)) % 2 as shift from ({SALES})",
            {},
            "shop, or --series",
        ),
    ],
)
def test_what_cannot_be_forecast_is_refused_with_advice(bench, query, options, advice):
    files = {"predict": bench.file(options["predict"])} if "predict" in options else {}
    with pytest.raises(WoodduckError, match=advice):
        bench.pose(query, **options | files)


@pytest.mark.parametrize(
    ("newer", "origin"),
    [("", 69), ("where day > '2024-03-01'", 69), ("where day between '2024-03-02' and '2024-03-04'", 60)],
)  # fmt: skip
def test_newer_rows_continue_the_runs_own_history(bench, newer, origin):
    bench.pose(f"select * replace (if(day < '2024-03-02', units, null) as units) from ({PRICED})")
    columns = "* exclude (units)" if origin == 60 else "*"
    panel = bench.again(f"select {columns} from (from ({PRICED}) where shop = 'b') {newer}")
    assert (panel.origin, panel.findings) == (origin, [])
    assert [request[0] for request in bench.requests(panel.schema)] == ["b"] * 3
    counts = f"select count(units), count(price) from {panel.schema}.observations"
    assert bench.db.rows(counts) == [(origin + 1, origin + 4)]


def test_newer_rows_must_give_the_known_columns(bench):
    bench.pose(PRICED)
    with pytest.raises(WoodduckError, match="reads 'price' at the forecast date"):
        bench.again(f"{PRICED} where n < 70")


def test_a_gap_before_the_newer_rows_is_reported(bench):
    bench.pose(f"{SALES} and n < 50")
    assert kinds(bench.again(f"{SALES} and n > 54")) == ["history_gap"]


def test_a_plain_run_on_series_names_the_options_of_a_forecast(bench):
    def hints(query):
        create_schema(bench.open())
        return horizon_hint(pose(bench.db, Study(data=bench.file(query), target="units"))[0])

    [hint] = hints(SALES)
    assert hint.message.endswith("--horizon 11 --time day --series shop.")
    assert hints(f"select day, units from ({SALES})") == []
