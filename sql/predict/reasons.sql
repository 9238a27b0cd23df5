-- One row per picked row, in order: its reasons, from the row as given, as typed and as features.
select struct_pack(place := picked._row, texts := [{texts}]::varchar[])
from picked
inner join {given} as given on given._row = picked._row
inner join ({typed}) as own on own._row = picked._row
inner join {features} as made on made._row = picked._row
order by picked._row
