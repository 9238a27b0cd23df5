read_json_objects({path}, format = 'auto', compression = 'uncompressed', hive_partitioning = false)
