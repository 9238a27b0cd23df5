list_transform({nodes}.roots, lambda root: {nodes}.leaves[-list_reduce(
    range({depth})::integer[],
    lambda node, step: case
        when node < 0 then node
        when case
            when {nodes}.sets[node] = 0 then {vector}[{nodes}.slots[node]] > {nodes}.cuts[node]
            else {nodes}.goes_right[{nodes}.sets[node] + {vector}[{nodes}.slots[node]]::integer]
        end then {nodes}.rights[node]
        else {nodes}.lefts[node]
    end,
    root
)])
