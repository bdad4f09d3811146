"""Runs the SQL on standard input with the extension loaded, and prints the last result as JSON."""

import json
import sys

import duckdb

# The second database shows that one process can load the extension twice.
for _ in range(2):
    con = duckdb.connect(
        config={
            "allow_unsigned_extensions": True,
            "autoinstall_known_extensions": False,
        }
    )
    con.load_extension(sys.argv[1])
result = con.execute(sys.stdin.read())
names = [column[0] for column in result.description]
print(json.dumps([dict(zip(names, row, strict=True)) for row in result.fetchall()]))
