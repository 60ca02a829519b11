"""Distributed fitting: fit each partition on a worker, then merge. Requires dask[distributed].

The data are synthetic. To use an existing cluster, pass its scheduler's address to Client.
"""

import dask
import numpy as np
import pandas as pd
from dask.distributed import Client, LocalCluster

import bayesclass as bc


def read_partition(partition_index):
    """Generate a partition, to simulate reading one file of a partitioned dataset."""
    rng = np.random.default_rng(partition_index)
    is_faulty = rng.random(20_000) < 0.1
    return pd.DataFrame(
        {
            "line": np.where(
                rng.random(20_000) < 0.2 + 0.3 * is_faulty, "night", f"day {partition_index % 3}"
            ),
            "heat": np.where(rng.random(20_000) < 0.05, np.nan, rng.normal(60 + 5 * is_faulty, 3)),
            "faulty": is_faulty,
        }
    )


if __name__ == "__main__":
    cluster = LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    )
    with cluster, Client(cluster):
        partitions = [dask.delayed(read_partition)(partition_index) for partition_index in range(8)]
        # like= reuses first_model's column kinds instead of inferring them for each partition.
        first_model = dask.delayed(bc.fit)(partitions[0], "faulty")
        other_models = [
            dask.delayed(bc.fit)(partition, "faulty", like=first_model)
            for partition in partitions[1:]
        ]
        merged_model = dask.delayed(bc.merge)(first_model, *other_models).compute()
    print(merged_model)

    full_data = pd.concat(map(read_partition, range(8)))
    full_model = bc.fit(full_data, "faulty")
    max_difference = abs(
        bc.predict(merged_model, full_data).values - bc.predict(full_model, full_data).values
    ).max()
    print(f"\nEqual to one fit on all the data: {max_difference < 1e-9}")
