"""Fit the Palmer penguins' raw strings, numbers and missing values. Requires pandas."""

from pathlib import Path

import pandas as pd

import bayesclass as bc

penguins = pd.read_csv(Path(__file__).parent / "data" / "penguins.csv")
model = bc.fit(penguins, "species")
case = {"island": "Dream", "bill_length_mm": 44.0, "flipper_length_mm": 195}

print(bc.explain(model), end="\n\n")
print(f"A penguin of which we know only {case}:\n")
print(bc.explain(model, case), bc.predict(model, case), sep="\n\n", end="\n\n")
print(bc.cross_validate(penguins, "species"))
