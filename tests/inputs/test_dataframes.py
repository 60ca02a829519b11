"""Data frames from pandas, polars, Arrow, dask and DuckDB as input."""

import dask.dataframe
import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from support import AGES, GROUP_LABELS, assert_close, raises_input_error, warns_data_warning

import bayesclass as bc


@pytest.mark.parametrize("dtype", [float, "float32", bool, "int64", "Int64", "boolean"])
@pytest.mark.parametrize("first_code", [5, 2**60])
def test_fit_gives_same_model_for_wide_frame_and_column_dict(dtype, first_code):
    rng = np.random.default_rng(0)
    frame, groups = pd.DataFrame(rng.random((40, 20)) < 0.5).astype({0: dtype}), np.arange(40) % 2
    frame = frame.assign(x=rng.normal(size=40), code=rng.integers(3, size=40) + first_code)
    columns = {name: frame[name].tolist() for name in frame}
    frame_model, dict_model = (
        bc.fit(data, groups, kinds={"code": "categorical"}) for data in (frame, columns)
    )
    assert frame_model.tables["code"].rows == (first_code, first_code + 1, first_code + 2)
    assert_close(
        bc.predict(frame_model, frame[frame.columns[::-1]]), bc.predict(dict_model, columns)
    )


def test_fit_reads_arrow_chunks_with_different_dictionaries_and_nulls():
    chunks = [
        pa.DictionaryArray.from_arrays(pa.array(codes, pa.int8()), pa.array(levels))
        for codes, levels in [([0, 1, 2], ["u", None, "v"]), ([1, 0, None], ["w", "u"])]
    ]
    expected = bc.fit({"x": ["u", None, "v", "u", "w", None]}, list("aabbab"))
    assert bc.fit(pa.table({"x": pa.chunked_array(chunks)}), list("aabbab")) == expected


@pytest.mark.parametrize("names", [[("a", 1), ("b", 2), ("g", 0)], ["a", np.nan, "g"]])
def test_fit_accepts_tuple_and_nan_column_names(names):
    frame = pd.DataFrame(
        [[1, "u", "a"], [2, "u", "a"], [5, "v", "b"], [7, "u", "b"]], columns=names
    )
    model = bc.fit(frame, names[2])
    array = frame.iloc[:, :2].to_numpy()
    assert_close(
        bc.predict(model, frame.iloc[:, ::-1]), bc.predict(bc.fit(array, list("aabb")), array)
    )


@pytest.mark.parametrize(
    "make_lazy_frame",
    [pl.LazyFrame, lambda frame: dask.dataframe.from_pandas(frame, 1), duckdb.from_df],
)
def test_fit_count_and_predict_reject_lazy_frames(make_lazy_frame):
    frame = pd.DataFrame({"x": [1, 2], "g": [0, 1]})
    for call in (
        lambda: bc.fit(make_lazy_frame(frame), "g"),
        lambda: bc.count(make_lazy_frame(frame), "g"),
        lambda: bc.predict(bc.fit(frame, "g"), make_lazy_frame(frame)),
    ):
        with raises_input_error("Collect it.*fit partitions and merge"):
            call()


def test_cross_validate_ignores_exported_index_and_fit_warns_about_id_column():
    rng = np.random.default_rng(1)
    frame = pd.DataFrame(
        {"noise": rng.normal(size=60), "group": GROUP_LABELS}, list(range(1, 121, 2))
    )
    expected = bc.cross_validate(frame, "group").predictions.values
    for data in (
        frame.reset_index(names="Unnamed: 0"),
        pa.Table.from_pandas(frame.rename_axis("case")),
        pa.Table.from_pandas(frame),
    ):
        assert_close(bc.cross_validate(data, "group").predictions, expected)
    with warns_data_warning("'patient_id' seems to number the cases"):
        bc.fit({"patient_id": range(120), "age": AGES * 2}, sorted([*GROUP_LABELS] * 2))


def test_fit_identifies_series_argument_by_values_not_name(penguins):
    frame = penguins.dropna()
    assert bc.fit(frame, frame.body_mass_g > 4000).groups == (False, True)
    assert sum(bc.fit(frame, "species", weights=frame.year - 2006).sizes.values()) > len(frame)
    assert bc.fit(pd.DataFrame({0: AGES}), pd.Series(GROUP_LABELS, name=0)).columns == (0,)


def test_fit_rejects_record_batch_reader_and_accepts_int128():
    with raises_input_error("is lazy"):
        bc.fit(duckdb.sql("select 1 x, 'a' g").arrow(), "g")
    int128_frame = pl.DataFrame({"x": pl.Series([1, 2, 8, 9], dtype=pl.Int128)})
    assert bc.fit(int128_frame, list("aabb")) == bc.fit({"x": [1, 2, 8, 9]}, list("aabb"))
