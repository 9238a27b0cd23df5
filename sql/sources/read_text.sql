-- One row per record of a CSV file, all text. Nothing is guessed, so a fault raises.
select *
from read_csv(
    {path},
    auto_detect = false,
    header = false,
    skip = {skip},
    columns = {columns},
    delim = {separator},
    quote = '"',
    escape = '"',
    new_line = {line_end},
    compression = 'none',
    hive_partitioning = false,
    max_line_size = {most_row_bytes} + 100000,
    buffer_size = 4 * {most_row_bytes}
)
