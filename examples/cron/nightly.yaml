table: lake/flights
out: flights.bn
exclude: [flight]
min_gain: 0.1
keep_runs: 7
memory_limit: 2GB
