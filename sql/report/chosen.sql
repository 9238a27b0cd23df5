with chosen as (
    select * from predictions
    where model = (select model from run_info) and weight > 0
)
