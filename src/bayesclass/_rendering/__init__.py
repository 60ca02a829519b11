"""Text, HTML and CSV for a TableData or an AdditiveModel."""
