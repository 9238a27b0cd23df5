case
    when lower(btrim({value}::text)) in ('true', 't', 'yes', 'y', '1') then true
    when lower(btrim({value}::text)) in ('false', 'f', 'no', 'n', '0') then false
end
