"""Benchmarks: `pytest benches` checks the goals, `python -m benches` sweeps every function."""
