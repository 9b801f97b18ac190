"""`evaluate`: from a source and the names of its columns to a report."""
