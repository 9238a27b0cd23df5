select
    moments._row,
    {items}
from ({moments}) as moments
{joins}
where {tests}
