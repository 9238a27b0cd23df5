select entities._row, min({time}) as came, max({time}) as went
from {entities} as entities
{joins}
where isfinite({time})
group by entities._row
