select actual as x, predicted as y, weight
        from predictions
        where model = (select model from run_info)
