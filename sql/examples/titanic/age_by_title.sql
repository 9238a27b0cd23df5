-- One row per title: the median age of the training passengers who hold it.
select
    Title,
    median(Age) as usual_age
from train.passengers
group by Title
