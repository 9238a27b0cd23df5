(case when {value} = trunc({value}) and abs({value}) < 1e16 then {value}::bigint || '.0' else replace(lower({value}::text), 'infinity', 'inf') end)
