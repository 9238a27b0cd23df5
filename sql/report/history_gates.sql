-- One row per gate, failed ones first.
select *
from gate_results
order by passed, position
