"""Times gridframe beside Polars and DuckDB; docs/performance.md gives the method."""
