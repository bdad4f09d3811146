flight_risk:
  target: local
  outputs:
    local:
      type: duckdb
      path: flights.duckdb
      config_options:
        allow_unsigned_extensions: true
        autoinstall_known_extensions: false
