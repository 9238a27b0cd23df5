select points.*
        from ({points}) as points
        inner join (
            select min(low) as lowest, max(high) as highest
            from histograms
            where name = (select target from run_info) and transform is null
        ) on points.x between lowest and highest
