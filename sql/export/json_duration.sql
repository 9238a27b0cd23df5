case
    when jsonb_typeof({cell}) = 'number' then ({text}) || ' s'
    -- An interval, in an IntervalStyle other than the default.
    when {text} ~ '^@ |^[-+0-9 ]+ [-+]?[0-9]+:|^PT?-?[0-9][-0-9.YMDTHS]*[YMDHS]$'
        then extract(epoch from ({text})::interval) || ' s'
    else {text}
end
