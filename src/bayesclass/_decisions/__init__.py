"""TableData, priors and losses, and Bayes' rule."""
