to_char({value}, 'YYYY-MM-DD')
