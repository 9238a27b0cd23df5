select case when count(*) = 1 then min(name) else ('The table has ' || count(*) || ' columns named ' || {name})::integer::text end from {names} where name ~ {shape}
