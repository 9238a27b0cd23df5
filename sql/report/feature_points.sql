select f.{feature}::double as x, s.{target}::double as y, 1 as weight
        from features as f
        inner join source as s on f._row = s._row
        inner join splits on f._row = splits._row
        where s._row % {stride} = 0
