-- Each flight's risk of arriving late, from what is known before it leaves.
select
    carrier, flight, origin, dest, month, day, hour, arr_delay,
    bn_score('{{ var("model") }}', 'arr_delay > 15', struct_pack(carrier, origin, dest, month, hour)) as risk
from '{{ var("table") }}'
