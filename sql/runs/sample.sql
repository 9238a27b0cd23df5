-- One row per labelled row that models use: all of them, or a share that depends only on the seed.
create table {sample} as
select *
from source as given
where
    {usable}
    and hash(_row, $seed::bigint) % 1000000
    < 1e6 * if(_row >= $first_test_row, $test_shares[{stratum} + 1], $shares[{stratum} + 1])
order by _row
