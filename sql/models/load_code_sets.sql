-- One row per distinct question that one model's trees ask about a category.
create or replace temp table code_sets as
select
    *,
    row_number() over () - 1 as id
from (
    select distinct
        feature,
        levels,
        other_left,
        missing_left
    from {nodes}
    where model = $model and levels is not null
)
