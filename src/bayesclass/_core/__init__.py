"""Foundations: errors, arrays, label encoding, bins, formatting and the logistic solver."""
