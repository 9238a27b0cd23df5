-- One row per JSON object. Every key of every object is a column.
select *
from read_json(
    {path},
    records = true,
    sample_size = -1,
    map_inference_threshold = -1,
    field_appearance_threshold = 0,
    compression = 'uncompressed',
    hive_partitioning = false
    {columns}
)
