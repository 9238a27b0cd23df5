select _row, {keys}, {as_of}::timestamp as _moment from {rows}
