-- How much worse the score gets when each column is shuffled.
select name, increase, low, high, share, "rows"
from importance
order by increase desc, name
