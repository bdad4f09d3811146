select * from {{ ref('origin_risks') }}
where not coalesce(abs(scored - observed) < 0.05 and abs(asked - observed) < 0.001, false)
