"""The public Table, its validation and merging, and textbook likelihoods."""
