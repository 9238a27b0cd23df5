-- One row per class: the median fare that its training passengers paid.
select
    Pclass,
    median(Fare) as usual_fare
from train.passengers
group by Pclass
