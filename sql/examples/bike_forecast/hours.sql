-- One row per hour. Users are blanked in the last 48, so those hours are the ones to forecast.
select
    time,
    holiday,
    workingday,
    weather,
    temp,
    hum,
    windspeed,
    if(time <= max(time) over () - interval 48 hour, users, null) as users
from read_csv('bike_hourly.csv.gz')
order by time
