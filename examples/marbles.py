"""Infer the proportion of black marbles in a bag from 3 black in 5 draws with replacement."""

import bayesclass as bc

rates, prior = [0.4, 0.5, 0.6], [1, 2, 1]
print(bc.posterior(bc.binomial(successes=3, trials=5, rates=rates), prior=prior).to_text(4))

print("\nThe same, a draw at a time:")
draw_likelihoods = bc.binomial(successes=[0, 1], trials=1, rates=rates)
posterior = prior
for is_black in 1, 0, 1, 1, 0:
    posterior = bc.posterior(draw_likelihoods, prior=posterior)[is_black]
    print(
        "black" if is_black else "white",
        *(f"{probability:.4f}" for probability in posterior.values()),
    )
