"""The queries of each suite, as SQL and as Polars expressions."""
