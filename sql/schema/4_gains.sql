-- Two classes: one row per hundredth of the holdout, from the likeliest rows down. Rows count by
-- their weight, and rows that tie at a cut share the places that are left.
create table gains (
    model varchar, -- The chosen model, or without_suspects.
    share double, -- The share of the rows that is taken, from 0.01 to 1.
    caught double, -- The share of all positive rows that is among them.
    precision double, -- The share of them that is positive.
    lift double -- How many times what chance would catch that is: caught / share.
);

-- Two classes: one row per model and rule for picking rows to act on, as it did on the holdout.
create table decisions (
    model varchar, -- The chosen model, or without_suspects.
    rule varchar, -- tenth (the likeliest 10%), top (the study's budget), threshold or everyone.
    budget bigint, -- For top: the rows that it picks.
    among bigint, -- For top: the rows that it picks from.
    among_new boolean, -- For top: whether those are the rows to predict, rather than the table's.
    rows double, -- The scored rows that it picks. Rows that tie at the cut count in part.
    share double, -- The share of the holdout that it picks, by weight.
    precision double, -- The share of those that is positive.
    caught double, -- The share of all positive rows that it picks.
    caught_low double, -- The lower end of its 95% interval.
    caught_high double, -- The upper end of that interval.
    net double, -- With costs: what it earns more than acting on no one, per 1,000 rows that it picks from.
    net_low double, -- The lower end of its 95% interval.
    net_high double, -- The upper end of that interval.
    over_everyone double, -- With costs: what it earns more than acting on everyone, per 1,000 rows.
    over_everyone_low double, -- The lower end of its 95% interval.
    over_everyone_high double -- The upper end of that interval.
);
