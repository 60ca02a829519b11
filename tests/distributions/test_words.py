"""The bag-of-words distribution, `kinds="words"`."""

import io
import unicodedata
from collections import Counter

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy.special import softmax
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import MultinomialNB
from support import assert_close, raises_input_error

import bayesclass as bc
from bayesclass.sklearn import BayesClassifier

TEXT_FRAGMENTS = [
    "Free",
    "free",
    "WIN",
    "a",
    "it\u2019s",
    "\u201ccall\u201d",
    "\U0001f600",
    "\u039f\u0394\u039f\u03a3",
    "\u0130z",
    "é",
    "x_1",
    "42",
    "\0",
    "\ud800",
    ".",
    "'",
    "\u2014",
    " ",
    " ",
    " ",
    "\xa0",
    "\n",
    "\xff",
]
LETTERS = st.characters(max_codepoint=0x8FF, exclude_categories=["M"]).filter(
    lambda letter: unicodedata.is_normalized("NFC", letter)
)
TEXTS = st.lists(st.sampled_from(TEXT_FRAGMENTS) | st.text(LETTERS, max_size=3), max_size=8).map(
    "".join
)
MESSAGES = [
    "Win a FREE prize, free!",
    "free entry now",
    "see you at lunch",
    "lunch now?",
    None,
    "you win",
]
LABELS = ["spam", "spam", "ham", "ham", "ham", "ham"]
tokenize_text = CountVectorizer().build_analyzer()


def fit_text_model(texts, labels=LABELS, **options):
    return bc.fit({"text": texts}, labels, kinds={"text": "words"}, **options)


@given(
    st.lists(st.tuples(TEXTS, st.sampled_from("abc")), min_size=1, max_size=8),
    st.lists(TEXTS, min_size=1, max_size=4),
)
def test_words_model_matches_count_vectorizer_and_multinomial_nb(cases, new_texts):
    texts, labels = map(list, zip(*cases))
    assume(any(map(tokenize_text, texts)))
    vectorizer, weights = CountVectorizer(), np.arange(len(texts)) + 1.5
    estimator = MultinomialNB(alpha=0.5).fit(vectorizer.fit_transform(texts), labels, weights)
    model = fit_text_model(texts, labels, smoothing=0.5, weights=weights)
    assert_close(
        bc.predict(model, {"text": texts + new_texts}),
        estimator.predict_proba(vectorizer.transform(texts + new_texts)),
    )


def test_words_model_is_independent_of_batch_size():
    large_model = fit_text_model(MESSAGES * 1500, LABELS * 1500)
    assert large_model == fit_text_model(MESSAGES, weights=[1500] * 6)
    assert_close(
        bc.predict(large_model, MESSAGES * 1500).values[-6:], bc.predict(large_model, MESSAGES)
    )


@pytest.mark.parametrize(
    "convert_text", [str, tokenize_text, lambda text: Counter(tokenize_text(text))]
)
def test_words_model_accepts_strings_tokens_or_counts_in_any_container(convert_text):
    cells, model = [text and convert_text(text) for text in MESSAGES], fit_text_model(MESSAGES)
    columns = [cells, pd.Series(cells)]
    if not isinstance(cells[0], dict):
        columns += [pl.Series(cells), pa.array(cells)]
    for column in columns:
        assert fit_text_model(column) == model
        for fitted_model, data in (
            (model, {"text": column}),
            (model, column),
            (bc.fit(column, LABELS, kinds="words"), column),
        ):
            assert_close(bc.predict(fitted_model, data), bc.predict(model, MESSAGES))
    assert bc.explain(model, {"text": cells[0]}) == bc.explain(model, MESSAGES[0])


def test_words_column_combines_with_other_columns():
    frame = pd.DataFrame(
        {"text": MESSAGES, "size": [9, 7, 3, 2, 4, 1], "title": MESSAGES[::-1], "label": LABELS}
    )
    model = bc.fit(frame, "label", kinds="words")
    assert model.kinds == {"text": "words", "size": "gaussian", "title": "words"}
    single_column_models = [bc.fit(frame[[name]], LABELS, kinds="words") for name in model.columns]
    log_posteriors = sum(
        bc.predict(column_model, frame, prior="equal").log_values
        for column_model in single_column_models
    )
    assert_close(bc.predict(model, frame, prior="equal"), softmax(log_posteriors, axis=1))
    assert bc.explain(model, {"text": "free", "size": 3}).rows == (
        "prior",
        "size",
        ("text", "free"),
    )
    assert bc.next_test(model, {}).rows == ("size",)
    estimator = BayesClassifier(kinds={"text": "words", "title": "words"}).fit(
        frame.iloc[:, :3], LABELS
    )
    assert_close(estimator.predict_proba(frame.iloc[:, :3]), bc.predict(model, frame))


def test_merge_and_save_preserve_model_when_vocabularies_differ():
    parts = [fit_text_model([text], [label]) for text, label in zip(MESSAGES, LABELS)]
    assert bc.merge(*parts) == fit_text_model(MESSAGES)
    assert bc.merge(parts[0], bc.fit(MESSAGES[1:], LABELS[1:], like=parts[0])) == fit_text_model(
        MESSAGES
    )
    bc.save(bc.merge(*parts), file := io.StringIO())
    assert bc.load(io.StringIO(file.getvalue())) == fit_text_model(MESSAGES)


@given(
    st.lists(TEXTS, min_size=6, max_size=6),
    st.sampled_from(["loo", [0, 1, 2] * 2]),
    st.sampled_from([1, 0]),
)
def test_cross_validate_does_not_leak_vocabulary_between_folds(texts, folds, smoothing):
    labels, weights = np.array(list("aaabbb")), np.array([1, 2, 1, 0.5, 3, 1])
    report = bc.cross_validate(
        texts, labels, kinds="words", folds=folds, weights=weights, smoothing=smoothing
    )
    fold_ids = np.arange(6) if folds == "loo" else np.array(folds)
    for row, fold in enumerate(fold_ids):
        train_rows = np.flatnonzero(fold_ids != fold)
        model = fit_text_model(
            [texts[index] for index in train_rows],
            labels[train_rows],
            weights=weights[train_rows],
            smoothing=smoothing,
        )
        assert_close(report.predictions.values[row], bc.predict(model, texts[row]).values[0])


def test_explain_lists_only_in_vocabulary_words_of_message():
    model, message = fit_text_model(MESSAGES), "Now FREE lunch, free and novel"
    table = bc.explain(model, message)
    assert table.rows == ("prior", "free", "lunch", "now")
    assert_close(softmax(table.values.sum(axis=0)), bc.predict(model, message).values[0])
    assert model.tables["text"].rows[:2] == ("lunch", "free")


def test_tune_downweights_correlated_words():
    rng = np.random.default_rng(0)
    groups = rng.integers(2, size=3000)
    topics = rng.random(3000) < 0.25 + 0.5 * groups
    texts = [
        f"{'claim your prize now' if topic else 'see you at lunch'} w{n}"
        for topic, n in zip(topics, rng.integers(50, size=3000))
    ]
    frame = pd.DataFrame({"text": texts, "hour": rng.normal(groups)})
    untuned_report, tuned_report = (
        bc.cross_validate(frame, groups, kinds="words", folds=3, tune=tune)
        for tune in (False, True)
    )
    assert tuned_report.log_loss < 0.52 < 0.8 < untuned_report.log_loss
    model = bc.tune(frame, groups, kinds="words")
    assert_close(
        softmax(bc.explain(model, frame[:1]).values.sum(axis=0)), bc.predict(model, frame).values[0]
    )
    assert_close(
        bc.predict(
            bc.merge(
                *(
                    bc.fit(frame[rows], groups[rows], like=model)
                    for rows in (slice(9), slice(9, None))
                )
            ),
            frame,
        ),
        bc.predict(model, frame),
    )


@pytest.mark.parametrize(
    "cell", [[1, 2], {"free": -1}, {"free": "many"}, [["nested"]], pd.Timestamp("2020")]
)
def test_fit_rejects_invalid_value_in_words_column(cell):
    with raises_input_error("column 'text'"):
        fit_text_model([cell, "words"], ["a", "b"])


def test_tune_scales_word_contribution_by_square_root_of_text_length():
    texts = ["win cash now", "cash prize", "lunch now", "see you at lunch"] * 10
    groups = ["spam", "spam", "ham", "ham"] * 10
    model = bc.tune({"text": texts}, groups, kinds="words")
    short_text, long_text = (
        bc.explain(model, {"text": "cash " * n + "novel"})["cash"] for n in (1, 4)
    )
    assert short_text["spam"] > 0
    assert long_text["spam"] == pytest.approx(2 * short_text["spam"])

    model = bc.tune([[3, 1], [2, 0], [1, 2], [0, 3]] * 10, groups, kinds="multinomial")
    short_text, long_text = (bc.explain(model, [[n, 0]])[0] for n in (1, 4))
    assert short_text["spam"] > 0
    assert long_text["spam"] == pytest.approx(2 * short_text["spam"])
