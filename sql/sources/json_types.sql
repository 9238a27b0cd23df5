-- One row per JSON object, for the types that DuckDB finds in all of them.
select *
from read_json(
    {path},
    records = true,
    sample_size = -1,
    map_inference_threshold = -1,
    field_appearance_threshold = 0,
    compression = 'uncompressed',
    hive_partitioning = false
)
