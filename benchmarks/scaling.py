"""Measure scaling, working memory, import time and limit checks: `python benchmarks/scaling.py`."""

import compileall
import subprocess
import sys
import time
import tracemalloc

import numpy as np
import scipy.sparse
from harness import format_duration, time_calls
from synthetic_data import (
    make_categorical_data,
    make_gaussian_data,
    make_messages,
    make_sign_patterns,
    make_word_counts,
)
from threadpoolctl import threadpool_limits

import bayesclass as bc


def measure_peak_memory(call):
    """Return the peak bytes allocated during `call`, including its result."""
    tracemalloc.start()
    call()
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak_bytes


def make_fit_predict_call(data, fit_function=bc.fit, **options):
    return lambda: bc.predict(fit_function(*data, **options), data[0]).values


def make_count_call(case_count, sign_count):
    data = make_sign_patterns(case_count, sign_count)
    return lambda: bc.count(*data)


def make_cross_validate_call(case_count, column_count, group_count, folds=10):
    data = make_gaussian_data(case_count, column_count, group_count)
    return lambda: bc.cross_validate(*data, folds=folds)


def make_explain_call(**sizes):
    x, y = make_gaussian_data(**sizes)
    model = bc.tune(x, y)
    return lambda: bc.explain(model, x, group=0).values


def make_scorecard_call(case_count, column_count):
    x, y = make_gaussian_data(case_count, column_count, 2)
    return lambda: bc.predict(bc.scorecard(bc.tune(x, y, card=6), 1), x).values


DEFAULT_SIZES = {"case_count": 50_000, "column_count": 10, "group_count": 5}
MANY_GROUPS_SIZES = {"case_count": 10_000, "column_count": 10, "group_count": 50}
WORKLOADS = {
    "count": (make_count_call, {"case_count": 100_000, "sign_count": 20}),
    "gaussian": (lambda **sizes: make_fit_predict_call(make_gaussian_data(**sizes)), DEFAULT_SIZES),
    "categorical": (
        lambda **sizes: make_fit_predict_call(make_categorical_data(**sizes), kinds="categorical"),
        DEFAULT_SIZES | {"level_count": 30},
    ),
    "kernel": (
        lambda **sizes: make_fit_predict_call(make_gaussian_data(**sizes), kinds="kernel"),
        DEFAULT_SIZES,
    ),
    "poisson": (
        lambda **sizes: make_fit_predict_call(make_categorical_data(**sizes), kinds="poisson"),
        DEFAULT_SIZES,
    ),
    "multinomial": (
        lambda **sizes: make_fit_predict_call(make_word_counts(**sizes)),
        {"case_count": 20_000, "vocabulary_size": 10_000, "group_count": 5},
    ),
    "banded": (
        lambda **sizes: make_fit_predict_call(make_gaussian_data(**sizes), kinds="banded"),
        DEFAULT_SIZES,
    ),
    "words": (
        lambda **sizes: make_fit_predict_call(make_messages(**sizes), kinds="words"),
        {"case_count": 20_000, "vocabulary_size": 10_000},
    ),
    "tuned": (
        lambda **sizes: make_fit_predict_call(make_gaussian_data(**sizes), bc.tune),
        DEFAULT_SIZES,
    ),
    "tuned, from 50 groups": (
        lambda **sizes: make_fit_predict_call(make_gaussian_data(**sizes), bc.tune),
        MANY_GROUPS_SIZES,
    ),
    "reasons": (make_explain_call, DEFAULT_SIZES),
    "card": (make_scorecard_call, {"case_count": 50_000, "column_count": 10}),
    "cross_validate": (make_cross_validate_call, DEFAULT_SIZES),
    "leave-one-out": (
        lambda **sizes: make_cross_validate_call(**sizes, folds="loo"),
        DEFAULT_SIZES | {"case_count": 5000},
    ),
}


def measure_scaling():
    """Print each workload's time and memory ratios when one dimension is multiplied by 10."""
    print("| Time, memory at ten times the | cases | columns, signs or words | groups | levels |")
    print("|---|--:|--:|--:|--:|")
    for name, (make_call, sizes) in WORKLOADS.items():
        calls = [
            make_call(**sizes),
            *(make_call(**sizes | {dimension: 10 * sizes[dimension]}) for dimension in sizes),
        ]
        costs = np.column_stack(
            [time_calls(*calls, budget_seconds=0.3)[1], list(map(measure_peak_memory, calls))]
        )
        cells = [
            f"{time_ratio:.1f}x, {memory_ratio:.1f}x"
            for time_ratio, memory_ratio in costs[1:] / costs[0]
        ]
        print(f"| {name} | {' | '.join(cells + [''] * (4 - len(cells)))} |", flush=True)


def measure_working_memory():
    """Print the peak memory, excluding input and result, as a percentage of the input size."""
    print("\n| Beyond input and result, 1M x 20 | fit | predict |\n|---|--:|--:|")
    for kind, (x, y), dtypes in [
        ("gaussian", make_gaussian_data(1_000_000, 20, 5), ["float64", "float32"]),
        ("categorical", make_categorical_data(1_000_000, 20, 5), ["int64", "int8"]),
        ("banded", make_gaussian_data(1_000_000, 20, 5), ["float64"]),
        ("poisson", make_categorical_data(1_000_000, 20, 5), ["int64"]),
    ]:
        for dtype in dtypes:
            data = x.astype(dtype)
            model = bc.fit(data, y, kinds=kind)
            fit_bytes = measure_peak_memory(
                lambda data=data, y=y, kind=kind: bc.fit(data, y, kinds=kind)
            )
            predict_bytes = (
                measure_peak_memory(lambda model=model, data=data: bc.predict(model, data).values)
                - len(y) * 5 * 8
            )
            cells = f"{fit_bytes / data.nbytes:.1%} | {predict_bytes / data.nbytes:.1%}"
            print(f"| {kind}, {dtype} | {cells} |")


def measure_large_workloads():
    print("\n| Job | Time | Peak memory | Over the input's |\n|---|--:|--:|--:|")
    tall_data, wide_data = make_gaussian_data(1_000_000, 20, 3), make_gaussian_data(2000, 5000, 3)
    counts, labels = make_word_counts(5000, 50_000, 2)
    joint_data = make_gaussian_data(3000, 150, 3)
    ids = np.arange(10_000)
    predictions = bc.predict(bc.fit(ids, ids, kinds="gaussian"), ids[:10])
    mixture_model = bc.fit(*(mixture_data := make_gaussian_data(5000, 10, 500)))
    for name, input_bytes, call in [
        ("tune, 1M x 20", tall_data[0].nbytes, lambda: bc.tune(*tall_data)),
        ("tune, 2,000 x 5,000", wide_data[0].nbytes, lambda: bc.tune(*wide_data)),
        (
            "1,000 folds, 5,000 x 50,000 sparse",
            None,
            lambda: bc.cross_validate(counts, labels, folds=1000),
        ),
        (
            "leave-one-out, a joint block, 3,000 x 150",
            None,
            lambda: bc.cross_validate(*joint_data, folds="loo", joint="all"),
        ),
        (
            "score and print, 10 cases, 10,000 groups",
            None,
            lambda: str(bc.score(predictions, ids[:10])),
        ),
        (
            "estimate_prior, 5,000 cases, 500 groups",
            None,
            lambda: bc.estimate_prior(mixture_model, mixture_data[0]),
        ),
    ]:
        start = time.perf_counter()
        call()
        seconds, peak_bytes = time.perf_counter() - start, measure_peak_memory(call)
        memory_ratio = f"{peak_bytes / input_bytes:.1f}x" if input_bytes else ""
        print(
            f"| {name} | {format_duration(seconds)} | "
            f"{peak_bytes / 1e6:,.0f} MB | {memory_ratio} |",
            flush=True,
        )


def measure_limit_checks():
    """Print the time and memory used to raise InputError for inputs that exceed a size limit."""
    print("\n| Past a limit | Refused in | Peak memory |\n|---|--:|--:|")
    ids, wide_matrix = np.arange(20_000), np.random.default_rng(0).normal(size=(4, 20_000))
    sign_model = bc.fit(["+" * 40, "-" * 40], [0, 1])
    for name, call in {
        "counts": lambda: bc.count(ids, ids),
        "levels by groups": lambda: bc.fit(ids, ids, kinds="categorical"),
        "words by groups": lambda: bc.fit(scipy.sparse.eye_array(20_000), ids),
        "joint covariances": lambda: bc.fit(wide_matrix, [0, 0, 1, 1], joint="all"),
        "manual": lambda: bc.predict(sign_model),
        "pairs of columns": lambda: bc.dependence(wide_matrix, [0, 0, 1, 1]),
    }.items():

        def assert_raises_input_error(call=call, name=name):
            try:
                call()
            except bc.InputError:
                return
            raise AssertionError(f"Expected InputError from the {name!r} limit check.")

        _, (seconds,) = time_calls(assert_raises_input_error, budget_seconds=0.01)
        print(
            f"| {name} | {format_duration(seconds)} | "
            f"{measure_peak_memory(assert_raises_input_error) / 1e6:.1f} MB |"
        )


IMPORT_TIME_SCRIPT = """
import time, numpy
start = time.perf_counter()
import bayesclass as bc
counts = bc.count(["++", "+-", "--"] * 10, ["Italian", "French", "German"] * 10)
bc.classify(bc.posterior(bc.likelihood(counts)))
print(time.perf_counter() - start)
"""


def measure_import_time():
    compileall.compile_dir(bc.__path__[0], quiet=1)  # pip also compiles bytecode on install
    times = [
        float(subprocess.check_output([sys.executable, "-c", IMPORT_TIME_SCRIPT]))
        for _ in range(10)
    ]
    print(f"\nImport and a first decision add {format_duration(min(times))} to numpy's import.")


if __name__ == "__main__":
    threadpool_limits(1)
    measure_scaling()
    measure_working_memory()
    measure_large_workloads()
    measure_limit_checks()
    measure_import_time()
