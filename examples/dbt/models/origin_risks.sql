-- The risk at each airport, three ways.
select
    origin,
    avg((arr_delay > 15 is true)::int) as observed,
    avg(risk) as scored,
    bn_prob('{{ var("model") }}', 'arr_delay > 15', format($$origin = '{}'$$, origin)) as asked
from {{ ref('flight_risks') }}
group by origin
