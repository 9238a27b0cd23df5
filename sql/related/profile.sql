[
    count({field}),
    count(distinct {field}),
    count(distinct hash(_row, {field})) filter ({field} is not null),
    median(abs({number})) filter ({number} != 0 and isfinite({number})),
    bool_and({number} in (0, 1))::int
]::double[]
