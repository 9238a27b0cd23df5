-- One row per hour: its weather and its place in the calendar.
-- casual and registered are left out, as they add up to the target.
select
    _row,
    season,
    holiday,
    workingday,
    weather,
    temp,
    atemp,
    humidity,
    windspeed,
    year(datetime) as year,
    month(datetime) as month,
    day(datetime) as day,
    hour(datetime) as hour
from source
