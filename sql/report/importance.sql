-- How much worse the score gets when each driver is shuffled: alone, and with its twins.
select name, increase, low, high, share, "rows", "columns", lookup, feature, twins, joint_increase
from importance
order by increase desc, name
