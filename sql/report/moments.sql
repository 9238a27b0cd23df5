-- The moments at which rows are predicted, and how many entities they are about.
select
    count(distinct {moment}) as moments,
    count(distinct row({keys})) as entities,
    min({moment})::varchar as earliest,
    max({moment})::varchar as latest
from source
