-- One row per point.
select
    _row,
    x
from source
