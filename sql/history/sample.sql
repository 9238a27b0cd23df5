-- About $share of some rows, the same ones every time.
select {columns}
from ({rows})
where hash(_row) / 2 ** 64 < $share
order by {order}
