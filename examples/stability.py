"""Estimate how sensitive the decision table for the 30 Europeans is to sampling error."""

from pathlib import Path

import bayesclass as bc

counts = bc.count(*bc.read_cases(Path(__file__).parent / "data" / "europeans.txt"))
result = bc.stability(counts, prior={"Italian": 1, "French": 2, "German": 4})
print(result)
probability = result.best["+-"]["German"]
print(f"\nThe manual says German for +-, with a {probability:.0%} chance of being the right call.")
