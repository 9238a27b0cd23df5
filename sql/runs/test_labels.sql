-- One row per label, commonest first: its rows in the data, and in the test file.
select
    {column}::varchar as label,
    count_if(_row < $first_test_row)::bigint as trained,
    count_if(_row >= $first_test_row)::bigint as tested
from source
where {usable}
group by 1
order by count(*) desc, 1 asc
