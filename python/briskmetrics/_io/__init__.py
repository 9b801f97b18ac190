"""Tables, streams and files as batches of columns."""
