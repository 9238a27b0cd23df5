-- One row per {key_name}: its mean {value_name} in the training rows.
select
    {key},
    avg({value}) filter (where isfinite({value})) as {mean}
from train.source
group by {key}
