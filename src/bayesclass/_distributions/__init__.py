"""Sufficient statistics for each kind of column, which fit, merge and compile to terms."""
