(case
    when typeof({value}) = 'TIMESTAMP WITH TIME ZONE'
        then timezone('UTC', try_cast({value} as timestamptz))::varchar
    else {value}::varchar
end)
