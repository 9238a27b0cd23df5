"""Steps that read files, and are frozen with the model.

`reads` finds the files, and `staleness` says when one has changed. `hindsight` refuses a file of
events that looks past the rows' own times, from its `keys`, its `times` and a `trial` without some
of its rows.
"""
