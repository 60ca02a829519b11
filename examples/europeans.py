"""Italian, French or German? Build three decision tables from 30 labelled cases.

The first sign is dark hair and the second is brown eyes. The data are synthetic.
"""

from pathlib import Path

import bayesclass as bc

patterns, groups = bc.read_cases(Path(__file__).parent / "data" / "europeans.txt")
counts = bc.count(patterns, groups, order=["Italian", "French", "German"])
likelihoods = bc.likelihood(counts)
print(counts, likelihoods, sep="\n\n")

print("\nWith nothing else to go on:")
print(bc.posterior(likelihoods))

print("\nIn a German-speaking town:")
print(bc.posterior(likelihoods, prior=[1, 2, 4]))

print("\nThere, when an Italian interpreter is urgently needed:")
print(bc.posterior(likelihoods, prior=[1, 2, 4], cost=[4, 1, 1]))
