-- Never run. It has each construct that woodduck looks for in a syntax tree: see landmarks.json.
with recursive again (n) as (select #1 from plain union all select n from again),

grouped as (
    select distinct named(given := 1), columns('pattern')
    from (pivot wide on kind in (1))
    group by part
    having kept
    qualify ranked
    using sample 5
)

select * exclude (left_out, plain.also_out) replace (1 as replaced) rename (old as new)
from train.learned as renamed (first)
natural join read_csv('file.csv')
join keyed using (key)
left join tested on tested.test
where wanted and member in (select listed) and one = other and one is not distinct from other
order by 1
