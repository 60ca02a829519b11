"""Readers of text and CSV, and the saved JSON format."""
