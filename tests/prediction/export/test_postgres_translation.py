"""Each construct on the allow-list gives on PostgreSQL what it gives on DuckDB."""

import duckdb
import pandas as pd
import pytest

from woodduck import WoodduckError
from woodduck.features.steps import parse_steps
from woodduck.prediction.export.postgres import Postgres, functions

TYPES = {
    "_row": "BIGINT",
    "n": "BIGINT",
    "x": "DOUBLE",
    "s": "VARCHAR",
    "d": "DATE",
    "t": "TIMESTAMP",
    "f": "FLOAT",
}
ROWS = r"""
select _row::bigint as _row, n::bigint as n, x::float8 as x, s::text as s, d::date as d,
    t::timestamp as t, f::real as f
from (values
    (0, '7', '2.5', 'Braund, Mr. Owen', '2021-01-03', '2021-01-03 23:59:58.5', '0.1'),
    (1, '-7', '-2.5', ' ÖST İΣ straße ', '2020-02-29', '1969-12-31 00:10:00', '-1.5'),
    (2, '0', '0', '', '2024-12-30', '2024-12-30 12:00:10', '0'),
    (3, '3', '0.49999999999999994', 'a\b_100%', '1999-12-31', '2000-01-01 00:00:00', '3'),
    (4, '12', '800.125', '12.5', '2023-07-04', '2023-07-04 05:06:07', '7.25'),
    (5, '-1', '-800', 'Zoë ٣', '2023-07-09', '2023-07-09 05:06:07', '2'),
    (6, null, null, null, null, null, null)
) as given (_row, n, x, s, d, t, f)
"""
EXPRESSIONS = r"""
n + 1; n - x; -n; +x; n * 1.5; n / 2; x / n; n / 0; x / nullif(n, 0); n // 2; n % 3; mod(n, 2)
abs(x)
f * n; f / 3; f = 0.1; f::double; x / n > 1; 1e3 * n; n ** 2; n ^ 2; pow(x, 0.5); power(n, -1)
round(x); round(n); round(x, 2); round(x, -1); floor(x); ceil(x); ceiling(n); sign(x)
ln(x); log(x); log10(n); sqrt(x); exp(x); sin(x); cos(radians(x)); pi()
isfinite(x / n); isinf(x / n); isnan(x / n); greatest(n, x, 1); least(n, 2); greatest(s, 'a')
x::integer; cast(1.5 * n as bigint); n::double; (n > 0)::integer; n::boolean; (x > 0)::varchar
n::varchar; x::varchar; d::varchar; t::varchar; t::date; d::timestamp; hour(t::time)
try_cast(s as double); try_cast(s as bigint); try_cast(n as double); '12'::integer; true
null::double
n is null; s is not null; not n > 0; n > 0 and x > 0 or s = ''; n != 3; n <= 0; s < 'a'; s >= 'Z'
n is distinct from 7; n is not distinct from null; n in (7, 3); s not in ('', '12.5')
x between 0 and 3; n not between 0 and 3; d > '2021-01-01'; t < date '2021-01-03'
coalesce(n, 0.5); ifnull(s, 'none'); nullif(s, ''); if(n > 0, 'up', 'down')
case when n > 0 then x when n < 0 then 1 end; case n when 7 then 'a' when 0 then 'b' else s end
lower(s); lcase(s); upper(s); ucase(s); length(s); len(s); char_length(s); nfc_normalize(s)
strpos(s, 'r'); instr(s, ''); position('Mr' in s); contains(s, '.'); starts_with(s, 'B')
prefix(s, 'a')
ends_with(s, '%'); suffix(s, ''); left(s, 3); left(s, -2); right(s, n); substr(s, 2, 3)
substring(s, 2)
trim(s); ltrim(s); rtrim(s); trim(s, 'Bn'); ltrim(s, 'B'); rtrim(s, '5%'); lpad(s, 6, '0'); chr(65)
replace(s, 'a', 'bb'); translate(s, '.,', '  '); split_part(s, ' ', 2); split_part(s, ' ', -1)
s || '-' || n; concat(s, n, x); s like 'a\b%'; s not like '%r%'; s ilike '%öst%'; s not ilike 'B%'
regexp_matches(s, '\d'); regexp_matches(s, 'Mr|Mrs'); regexp_full_match(s, '[\d.]+')
regexp_extract(s, ' ([A-Za-z]+)\.', 1); regexp_extract(s, '\w{2,}'); regexp_extract(s, '^.a?')
regexp_replace(s, '[aeiou]', '_'); regexp_replace(s, '\s+', '', 'g'); s || e'\t\\'
year(d); quarter(d); month(t); week(d); weekofyear(t); day(d); dayofmonth(t); isodow(d)
dayofweek(d)
weekday(t); dayofyear(d); hour(t); hour(d); minute(t); second(t); epoch(t); epoch(d)
extract(dow from t); date_part('doy', d); datepart('year', d); date_trunc('week', t)
date_trunc('month', d)
d - date '2020-01-01'; d + 1; d - 40; date_diff('day', t, d + 2)
datediff('day', d, date '2020-01-01')
"""
EXPRESSIONS = [e.strip() for e in EXPRESSIONS.replace("\n", ";").split(";") if e.strip()]
QUERIES = [
    "select * exclude (s) replace (n + 1 as n) from source",
    "select _row, N + 1 as m, m * 2 as k, x as n, n as j from source where _row != 3 order by x",
    "with a as (select _row, n as k from source) select a.*, s from a join source using (_row)",
    "select o._row, b.k from source o left join (select n + 4 as k from source) b on o.n = b.k",
    "select a._row * 10 + b._row as _row, a.n * b.n as k from source as a, source as b",
]


def translated(sql):
    engine = Postgres()
    engine.declare("source", TYPES)
    [step] = parse_steps({"features": sql}, target="y")
    return engine.step(step, {})


def assert_same(postgres, query, names=None):
    around = "with source as materialized ({}) select * from (\n{}\n) as made order by _row"
    result = duckdb.connect().execute(around.format(ROWS, query))
    wanted = pd.DataFrame(result.fetchall(), dtype=object)
    got = postgres.query(around.format(ROWS, translated(query)))
    assert got.shape == wanted.shape
    for place, name in enumerate(names or got.columns):
        for text, value in zip(got.iloc[:, place], wanted[place], strict=True):
            if value is None:
                assert pd.isna(text), name
            elif isinstance(value, bool):
                assert text == "ft"[value], name
            elif hasattr(value, "year"):
                assert pd.Timestamp(text) == pd.Timestamp(value), name
            elif isinstance(value, str):
                assert text == value, name
            else:
                # PostgreSQL prints a 32-bit number with only the digits that it needs.
                close = 1e-7 if name.startswith("f") else 1e-13
                assert float(text) == pytest.approx(float(value), rel=close, nan_ok=True), name


def test_each_expression_means_the_same(postgres):
    items = ", ".join(f"{sql} as c{place}" for place, sql in enumerate(EXPRESSIONS))
    assert_same(postgres, f"select _row, {items} from source", ["_row", *EXPRESSIONS])


def test_no_function_is_allowed_without_a_test():
    allowed = {name for names, *_ in functions._PLAIN for name in names.split()}
    # A list of texts can only be scored, which test_words.py does.
    tested = " ".join([*EXPRESSIONS, "list_value"])
    assert [n for n in allowed | set(functions._SPECIAL) if n not in tested and "~" not in n] == []


@pytest.mark.parametrize("query", QUERIES)
def test_each_shape_of_query_means_the_same(postgres, query):
    assert_same(postgres, query)


@pytest.mark.parametrize(
    ("query", "named"),
    [
        ("select hash(s) from source", r"hash\(text\)"),
        ("select x // 2 from source", r"//\(float8, bigint\)"),
        ("select regexp_extract(s, 'Mr|Mrs') from source", "regexp_extract"),
        (r"select regexp_matches(s, '\bMr') from source", "regexp_matches"),
        ("select date_diff('month', d, t) from source", "date_diff"),
        ("select try_cast(s as date) from source", "TRY_CAST from text to date"),
        ("select x::decimal(4, 1) from source", "a cast to"),
        ("select s = n from source", "a mix of bigint and text"),
        ("select (select max(n) from source) from source", "subquery"),
        ("select n from source group by all", "GROUP BY"),
        ("select distinct n from source", "DISTINCT"),
        ("select columns('n') from source", "COLUMNS"),
        ("select a.n from source a asof join source b on a.n >= b.n", "ASOF JOIN"),
        ("from source union all from source", "UNION"),
    ],
)
def test_the_rest_is_refused_by_name(query, named):
    with pytest.raises(WoodduckError, match=rf"features\.sql uses .*{named}.*--dialect duckdb"):
        translated(query)
