"""Fit Anderson's iris data and compare training and cross-validated metrics. Requires pandas."""

from pathlib import Path

import pandas as pd

import bayesclass as bc

iris = pd.read_csv(Path(__file__).parent / "data" / "iris.csv")
model = bc.fit(iris, "Species")
print(model, end="\n\n")

for name, report in {
    "Gaussian, on its own training data": bc.score(bc.predict(model, iris), iris["Species"]),
    "Gaussian, leave-one-out": bc.cross_validate(iris, "Species", folds="loo"),
    "Kernel, leave-one-out": bc.cross_validate(iris, "Species", folds="loo", kinds="kernel"),
    "Tuned inside 10 folds": bc.cross_validate(iris, "Species", tune=True),
}.items():
    print(f"{name}: {report.accuracy * 150:.0f} of 150 right, log-loss {report.log_loss:.3f}")
