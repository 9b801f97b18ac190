"""Statistics, which turn rows into summaries. `protocol` says what each must do."""
