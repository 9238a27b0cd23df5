case
    when regexp_matches({text}, '^\d{4}') then try_strptime({parts}, ['%Y %m %d', '%Y %m'])
    else try_strptime({parts}, [{formats}])
end
