substring(lower({text}) from '^\s*([+-]?(?:(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:e[+-]?0*[0-2]?[0-9]?[0-9])?|inf|infinity|nan))\s*$')
