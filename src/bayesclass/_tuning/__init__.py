"""`tune`: stacking of cross-fitted count tables into an additive model.

`tuner` runs the steps. `tuning_set` subsamples the cases and assigns folds, and `discretization`
chooses bins. `term_search` then screens candidate terms and fits their weights by `stacking`, or
`card_search` does so for the splits that `stepwise_selection` chooses.
"""
