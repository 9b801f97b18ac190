"""Results as numbers, rows, frames, tables and plots."""
