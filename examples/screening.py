"""An accurate test for a rare condition: most positive results are still false positives."""

import bayesclass as bc

likelihoods = bc.diagnostic_test(sensitivity=0.99, specificity=0.97)
prevalence = {"present": 1, "absent": 999}
print(bc.frequencies(likelihoods, prior=prevalence), end="\n\n")

first_posterior = bc.posterior(likelihoods, prior=prevalence)
print(first_posterior)
print(f"\nP(present | +) = {first_posterior['+']['present']:.5f}")

second_posterior = bc.posterior(likelihoods, prior=first_posterior["+"])
print(f"After a second, independent positive: {second_posterior['+']['present']:.5f}")
