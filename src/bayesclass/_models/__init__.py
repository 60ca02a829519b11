"""The public Model: fitting, merging, folds, prediction and explanation."""
