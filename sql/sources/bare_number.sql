regexp_replace(
    trim(translate(replace({text}, {unit}, ''), '０１２３４５６７８９．，−–’' || chr(8239) || chr(8201), '0123456789.,--''  ')),
    '^\( *(.+?) *\)$|^([^-]+)-$',
    '-\1\2'
)
