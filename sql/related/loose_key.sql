regexp_replace(lower(trim({value}::varchar)), '^0*(\d+?)(\.0*)?$', '\1')
