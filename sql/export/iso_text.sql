case when pg_typeof({value})::text ~ '^(date|timestamp)' then replace(to_jsonb({value}) #>> '{}', 'T', ' ') else {value}::text end
