-- One row per SQL step, in the order that they run. Each is also a table of that name.
create table sql_steps (
    position integer, -- Its place in the order, from 0.
    name varchar, -- The table that it makes.
    kind varchar, -- learns (frozen with the model) or applies (run on new rows).
    cross_fitted boolean, -- Whether it learns from the target, so that training rows get it out of fold.
    for_features boolean, -- False for the steps that woodduck adds for naive guesses and exposure.
    generated boolean, -- Whether woodduck wrote it in this run.
    reads varchar[], -- The tables that it reads, such as source or train.passengers.
    sql varchar -- Its text.
);
