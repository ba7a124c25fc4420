"""Seeded benchmark data, generated once for each seed and size."""
