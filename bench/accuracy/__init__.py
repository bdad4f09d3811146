"""Measure errors on held-out halves of real tables, beside other tools, and print the tables in docs/benchmarks.md."""
