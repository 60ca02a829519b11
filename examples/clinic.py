"""Fit a scorecard to CSV records, edit it, and recalibrate its risks for another site.

Requires pandas. Pass an output directory to save the final scorecard as HTML and CSV.
"""

import io
import sys
from pathlib import Path

import numpy as np
import pandas as pd

import bayesclass as bc


def generate_site_csv(patient_count, prevalence, seed):
    """Return a site's records as a CSV buffer, with label variants and "?" for missing ages."""
    rng = np.random.default_rng(seed)
    is_ill = rng.random(patient_count) < prevalence
    severity = is_ill + rng.normal(0, 0.6, patient_count)

    def sample_symptom(rate_if_well, rate_if_ill):
        is_present = rng.random(patient_count) < np.where(is_ill, rate_if_ill, rate_if_well)
        return np.where(
            is_present, rng.choice(["yes", "Yes", "yes "], patient_count, p=[0.9, 0.05, 0.05]), "no"
        )

    records = pd.DataFrame(
        {
            "age": rng.normal(48 + 9 * is_ill, 16).clip(18, 95).astype(int).astype(str),
            "temperature": (37.3 + 0.7 * severity + rng.normal(0, 0.5, patient_count)).round(1),
            "pulse": (82 + 12 * severity + rng.normal(0, 11, patient_count)).astype(int),
            "crackles": sample_symptom(0.1, 0.55),
            "breathless": sample_symptom(0.2, 0.55),
            "runny nose": sample_symptom(0.6, 0.25),
            "headache": sample_symptom(0.4, 0.4),
            "diagnosis": np.where(is_ill, "pneumonia", "other"),
        }
    )
    records.loc[rng.random(patient_count) < 0.02, "age"] = "?"
    return io.StringIO(records.to_csv(index=False))


print("These data are generated, and are not medical knowledge.", end="\n\n")
training_site = pd.read_csv(generate_site_csv(1200, 0.3, seed=0))
validation_site = pd.read_csv(generate_site_csv(900, 0.1, seed=1))

# A false negative (untreated pneumonia) costs nine times a false positive (unnecessary X-ray).
loss = {"pneumonia": {"X-ray": 0, "home": 9}, "other": {"X-ray": 1, "home": 0}}
card = bc.scorecard(bc.tune(training_site, "diagnosis", card=4), "pneumonia", loss=loss)
print(card, end="\n\n")

# Simulate an expert's edit of the CSV: add points for age, which `tune` did not select.
edited_csv = card.to_csv().replace("\n\ntotal,", "\nage,<65,0\nage,>=65,2\n\ntotal,")
edited_card = bc.read_table(edited_csv, kind="card").recalibrated(training_site, "diagnosis")

# Prevalence is lower at the validation site: the card discriminates well but overestimates risk.
report = bc.score(bc.predict(edited_card, validation_site), validation_site["diagnosis"])
observed_expected_ratio = report.calibration["pneumonia"]["observed/expected"]
print(
    f"At the other site: AUC {report.auc:.2f}, "
    f"and {observed_expected_ratio:.2f} of the pneumonia expected.\n"
)

recalibrated_card = edited_card.recalibrated(validation_site, "diagnosis")
print("With new risks for that site:", recalibrated_card, sep="\n")
print(f"\nSELECT {recalibrated_card.to_sql()} AS total FROM patients")

for output_directory in map(Path, sys.argv[1:]):
    (output_directory / "card.html").write_text(recalibrated_card.to_html(), encoding="utf-8")
    recalibrated_card.to_csv(output_directory / "card.csv")
