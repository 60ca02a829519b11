"""Smoke test of the public API. It must run with only numpy and pass strict mypy without casts."""

import io

import numpy as np
from numpy.typing import NDArray

import bayesclass as bc
from bayesclass.adjust import normalise

patterns, groups = bc.read_cases("ill ++\nill +-\nwell +-\nwell --\nwell --")
counts: bc.Table = bc.merge(bc.count(patterns, groups, order=["ill", "well"]))
likelihoods = bc.likelihood(counts)
decision_table = bc.posterior(likelihoods, prior=normalise([1, 3]), cost={"ill": 6, "well": 1})
probability: float = decision_table["+-"]["ill"]
values: NDArray[np.float64] = decision_table[["++", "--"]].values
assert abs(probability - 0.75) < 1e-12 and values.tolist() == [[1, 0], [0, 1]]
assert bc.classify(decision_table, ["+-", "-+"], default="refer").tolist() == ["ill", "refer"]
best_probabilities: bc.Table = bc.stability(counts, prior=[1, 3]).best
assert best_probabilities["--"]["well"] > 0.9

rng = np.random.default_rng(0)
y_true = rng.integers(2, size=300)
data = {"size": rng.normal(3 * y_true), "colour": rng.choice(["", "red", "blue"], 300)}
for model in bc.fit(data, y_true, kinds={"size": "kernel"}), bc.tune(data, y_true):
    bc.save(bc.merge(model, bc.fit(data, y_true, like=model)), file := io.StringIO())
    loaded_model: bc.Model = bc.load(io.StringIO(file.getvalue()))
    prior = bc.estimate_prior(loaded_model, data)
    loss = {0: {0: 0, 1: 1}, 1: {0: 1, 1: 0}}
    report: bc.Report = bc.score(bc.predict(loaded_model, data, prior=prior, loss=loss), y_true)
    low, high = report.accuracy_interval
    assert 0.85 < low < high
    assert bc.explain(loaded_model).rows[0] == "size"
assert bc.cross_validate(data, y_true, folds="loo", joint="all").accuracy > 0.85


points_table: bc.Table = bc.scorecard(bc.tune(data, y_true, card=1))
assert (
    points_table.rows[0] == "start"
    and points_table.column(1).max() > 10
    and "size" in points_table.to_csv()
)
card: bc.Card = bc.scorecard(bc.tune(data, y_true, card=["size"], monotone={"size": 1}), 1)
parsed_card = bc.read_table(card.to_csv(), kind="card").recalibrated(data, y_true)
assert parsed_card.totals({"size": 9.0}).tolist() == [10] and "CASE" in parsed_card.to_sql()
assert bc.score(bc.predict(parsed_card, data), y_true).auc > 0.9
assert bc.next_test(bc.fit(data, y_true), {}).rows[0] == "size"
assert abs(bc.likelihood_ratios(counts, "ill")["+-"]["lr"] - 1.5) < 1e-12
table_report = bc.score(decision_table, counts)
assert table_report.auc > 0.9 and len(table_report.thresholds("ill")) == 99
spam_model = bc.fit(["win cash", "lunch now"], ["spam", "ham"], kinds="words")
assert bc.classify(bc.predict(spam_model, ["cash"])).tolist() == ["spam"]
