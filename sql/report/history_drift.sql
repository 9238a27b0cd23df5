-- One row per compared column: those that drifted first, by how much the model relies on them.
select *
from column_drift
order by called_out desc, reliance desc nulls first, name asc
