"""Figures, for which matplotlib is imported on use."""
