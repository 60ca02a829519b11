"""Tokenization of text."""

import unicodedata

import pytest

import bayesclass as bc


@pytest.mark.parametrize("repeat_count", [1, 40])
@pytest.mark.parametrize(
    ("text", "expected_tokens"),
    [
        ("पानी मिला", {"पानी", "मिला"}),
        (unicodedata.normalize("NFD", "Raté") + " raté", {"raté"}),
        ("很好用\uff0cok 吗", {"很", "好", "用", "很好", "好用", "ok", "吗"}),
        ("ดีมาก", {"ดี", "ม", "า", "ก", "ดีม", "มา", "าก"}),
    ],
)
def test_fit_tokenizes_text_in_any_script(text, expected_tokens, repeat_count):
    model = bc.fit([text, "zz"] * repeat_count, ["a", "b"] * repeat_count, kinds="words")
    for case in text, [text, "zz"][:1]:
        assert set(bc.explain(model, case).rows) == {"prior", *expected_tokens}
    assert set(model.tables[0].rows) == {"zz", *expected_tokens}
