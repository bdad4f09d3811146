name: flight_risk
profile: flight_risk

flags:
  send_anonymous_usage_stats: false

vars:
  model: ../../airlines.bn
  table: ../../fixtures/airlines.parquet

models:
  +materialized: table

# The profile's own "extensions" list would also install a copy under the home directory.
on-run-start:
  - "LOAD '{{ var('extension', '../../bin/bn.duckdb_extension') }}'"
