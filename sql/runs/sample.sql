-- One row per labelled row that models use: all of them, or a share that depends only on the seed.
create table {sample} as
select *
from source
where
    {usable}
    and hash(_row, $seed::bigint) % 1000000
    < 1e6 * case when _row >= $first_test_row then $test_share else $share end
order by _row
