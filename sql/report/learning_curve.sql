-- A boosted model's validation score by the number of rows that it was given.
select "rows", score from learning_curve where isfinite(score) order by 1
