-- One row: where five equally wide age bins start, and the quartiles of the fare.
select
    min(Age) as youngest,
    (max(Age) - min(Age)) / 5 as age_step,
    quantile_cont(Fare, 0.25) as fare_low,
    quantile_cont(Fare, 0.5) as fare_middle,
    quantile_cont(Fare, 0.75) as fare_high
from train.filled
