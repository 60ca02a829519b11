"""Timing and reporting, shared by the benchmarks."""

import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits


class Benchmark(NamedTuple):
    """A bayesclass call and the named baseline calls that it is timed against."""

    name: str
    speedup_goal: float | None  # target for (fastest baseline's time) / (bayesclass's time)
    call: Callable
    baselines: dict
    check_results: Callable | None = None  # asserts that (result, baseline_result) agree


def assert_close(actual, expected, tolerance=0.0):
    np.testing.assert_allclose(np.asarray(actual), np.asarray(expected), rtol=0, atol=tolerance)


def time_calls(*calls, budget_seconds=1.0):
    """Return each call's result and minimum time. Calls are interleaved to even out system load."""
    results = [None] * len(calls)
    best_times = [np.inf] * len(calls)
    start_time = time.perf_counter()
    for _ in range(5):
        for index, call in enumerate(calls):
            deadline = time.perf_counter() + budget_seconds / 5
            while (call_start := time.perf_counter()) < deadline:
                results[index] = call()
                best_times[index] = min(best_times[index], time.perf_counter() - call_start)
        if time.perf_counter() - start_time > 10:
            break
    return results, best_times


def format_duration(seconds):
    unit, scale = ("s", 1) if seconds >= 1 else ("ms", 1e3) if seconds >= 1e-3 else ("µs", 1e6)
    return f"{seconds * scale:.3g} {unit}"


def run_suites(suites, selected_names, budget_seconds=1.0):
    """Run the selected suites (default: all) on one BLAS/OpenMP thread; print a Markdown table."""
    threadpool_limits(1)
    suite_names = list(suites)
    if not set(selected_names) <= set(suite_names):
        raise SystemExit(f"Expected suite names from {suite_names}; got {selected_names}.")
    print("| Work | Ours | Fastest peer | Its time | Ratio | Goal |\n|---|--:|---|--:|--:|--:|")
    for suite_name, generate_benchmarks in suites.items():
        is_selected = suite_name in (selected_names or suite_names)
        for benchmark in generate_benchmarks() if is_selected else ():
            (result, *baseline_results), (bayesclass_time, *baseline_times) = time_calls(
                benchmark.call, *benchmark.baselines.values(), budget_seconds=budget_seconds
            )
            for baseline_result in baseline_results if benchmark.check_results else ():
                benchmark.check_results(result, baseline_result)
            time_by_baseline = dict(zip(benchmark.baselines, baseline_times))
            cells = [""] * 4
            if time_by_baseline:
                fastest_baseline = min(time_by_baseline, key=time_by_baseline.get)
                speedup = time_by_baseline[fastest_baseline] / bayesclass_time
                goal = benchmark.speedup_goal
                goal_text = f"{goal:g}x" + " MISSED" * (speedup < goal) if goal else ""
                cells = [
                    fastest_baseline,
                    format_duration(time_by_baseline[fastest_baseline]),
                    f"{speedup:,.1f}x",
                    goal_text,
                ]
            print(
                f"| {benchmark.name} | {format_duration(bayesclass_time)} | {' | '.join(cells)} |",
                flush=True,
            )
