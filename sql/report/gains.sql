-- The share of the positive rows that each share of the holdout holds, from the likeliest down.
select model, share, caught from gains order by model, share
