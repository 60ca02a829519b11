"""Compare `tune` with `fit` and the prior on synthetic datasets: `python benchmarks/shapes.py`."""

import sys
import warnings
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))
from generated import compute_log_losses, generate_dataset


def main(dataset_count):
    worse_count = 0
    for seed in range(dataset_count):
        dataset = generate_dataset(seed)
        tuned_loss, *baseline_losses = compute_log_losses(dataset)
        if tuned_loss > max(1.05 * min(baseline_losses), min(baseline_losses) + 0.05):
            worse_count += 1
            print(
                f"tune {tuned_loss:.3f}, fit {baseline_losses[0]:.3f}, "
                f"prior {baseline_losses[1]:.3f}: {dataset}",
                flush=True,
            )
    print(f"tune is worse by both 5% and 0.05 nats on {worse_count} of {dataset_count} shapes.")


if __name__ == "__main__":
    warnings.simplefilter("ignore", UserWarning)
    main(int(sys.argv[1]) if sys.argv[1:] else 300)
