"""Rows turned into summaries.

A *reader* is a function `(truth, other, weights, slots, options) -> summary`. A metric passes one
to `summarise` and applies its formula to the result. Tables keep their slots on the last axis,
where they broadcast against totals.
"""
