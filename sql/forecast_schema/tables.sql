-- One row: how a forecast read its data. Only a forecast has this table and those below.
create table forecast_info (
    horizon integer, -- How many periods ahead it forecasts.
    every varchar, -- The period: hour, day, week, month, quarter, year, or step for a plain number.
    every_reason varchar, -- Why that period and that time column, as a sentence.
    season integer, -- How many periods back the seasonal naive forecast looks.
    origin integer, -- The last complete period, as its _period in periods.
    series_columns varchar[], -- The columns that name a series.
    series_reason varchar, -- Why those, as a sentence.
    absent varchar, -- What a period with no row was taken as: zero or unknown; NULL if there is none.
    absent_reason varchar, -- Why, as a sentence.
    known_columns varchar[], -- The columns that the future rows have, which are read at the forecast date.
    static_columns varchar[], -- The columns that never change within a series.
    past_columns varchar[], -- The columns that are read only up to the origin.
    holidays varchar, -- The code of the holiday calendar; or NULL.
    layout json -- How newer history is read in the same way.
);

-- One row per model, origin, series and step whose outcome is known: a forecast that was made from
-- what was known at that origin.
create table backtests (
    model varchar, -- The model.
    part varchar, -- holdout for the last origin, which took no part in any choice; else validation.
    origin timestamp, -- The start of the last period that it knew. Times have the type of those in periods.
    step integer, -- How many periods ahead, from 1.
    time timestamp, -- The start of the period that is forecast.
    series varchar, -- The series' name.
    actual double, -- What happened.
    predicted double, -- The forecast.
    low double, -- For the chosen model's holdout: the lower end of the interval, set on validation.
    high double, -- The upper end of that interval.
    scale double, -- What MASE divides by: the series' mean change over a season, up to the origin.
    _series integer, -- The row in series.
    _period integer -- The row in periods.
);

-- One row per live series and step: the chosen model's forecast from the last complete period.
create table forecasts (
    step integer, -- How many periods ahead, from 1.
    time timestamp, -- The start of the period.
    series varchar, -- The series' name.
    prediction double, -- The forecast.
    low double, -- The lower end of its interval.
    high double, -- The upper end of its interval.
    baseline double, -- The seasonal naive forecast.
    scale double, -- What MASE divides by.
    _series integer, -- The row in series.
    _period integer, -- The row in periods.
    _row bigint -- The row in features, and in the other steps.
);

-- One row per group of series, origin and step: the sum of the chosen model's forecasts. The groups
-- are the total and, with several series columns, each value of each.
create table subtotals (
    name varchar, -- The series column; NULL for the total.
    value varchar, -- Its value, as text; NULL for the total.
    part varchar, -- validation, holdout or future.
    origin timestamp, -- The start of the last period that was known.
    step integer, -- How many periods ahead, from 1.
    time timestamp, -- The start of the period that is forecast.
    actual double, -- The sum of what happened; NULL in the future.
    predicted double, -- The sum of the forecasts. In a backtest, only those with an outcome count.
    baseline double, -- The sum of the seasonal naive forecasts.
    low double, -- The lower end of an interval from this group's own backtest errors; NULL in validation.
    high double, -- The upper end of that interval.
    series_count integer, -- How many series were added up.
    _period integer -- The row in periods.
);

-- One row per known column, or the holidays, and value or band of values: how much the chosen
-- model's backtest forecasts owed to that column there.
create table known_effects (
    name varchar, -- The input column; _holiday for the calendar.
    position integer, -- The value's place along the axis, from 0.
    value varchar, -- The value, as text; NULL for a band of numbers.
    lowest double, -- The least number in the band.
    highest double, -- The greatest number in the band.
    rows bigint, -- The backtest forecasts that had it.
    predicted double, -- Their mean.
    adds double -- The mean part of them that the column's features added, along the trees' paths.
);

-- One row per forecast that an earlier run in this output folder made, with what has since happened.
create table past_forecasts (
    run varchar, -- The run that made it.
    origin timestamp, -- The start of the last period that that run knew.
    step integer, -- How many periods ahead, from 1.
    time timestamp, -- The start of the period.
    series varchar, -- The series' name.
    prediction double, -- The forecast.
    low double, -- The lower end of its interval.
    high double, -- The upper end of its interval.
    baseline double, -- That run's seasonal naive forecast.
    scale double, -- What MASE divides by.
    actual double -- What happened, by this run's data; NULL if the period is still to come, or unknown.
);
