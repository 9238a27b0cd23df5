select stored.*
from effects as stored
left join {limits} as limits (name, hidden, lowest, highest, common) on stored.name = limits.name
where
    not coalesce(limits.hidden and stored.kind != 'category', false)
    and coalesce(stored.kind = 'hour' or stored.number between limits.lowest and limits.highest, true)
    and coalesce(stored.kind = 'hour' or list_contains(limits.common, stored.value), true)
