"""The compiled model, and the immutability of the records behind the public classes."""

import dataclasses

import numpy as np
import pytest
from support import assert_close

import bayesclass as bc
from bayesclass._models.model import unwrap_model
from bayesclass._tables.table import get_table_data


@pytest.fixture(params=[bc.fit, bc.tune])
def model(request, penguins):
    return request.param(penguins, "species")


def test_weighted_terms_sum_to_predicted_log_odds(model, penguins):
    compiled = unwrap_model(model, "test").compiled
    frame, _ = compiled.read_data(penguins.dropna())
    scores = np.concatenate([terms.values for terms in compiled.evaluate_terms(frame, {})])
    logits = np.tensordot(compiled.term_weights.weights, scores, 1).T
    logits += compiled.term_weights.intercepts + np.log(compiled.group_sizes)
    expected = bc.predict(model, penguins.dropna()).log_values
    assert_close(logits - logits[:, :1], expected - expected[:, :1])


def test_model_is_compiled_once_and_is_frozen(model):
    compiled = unwrap_model(model, "test").compiled
    assert unwrap_model(model, "test").compiled is compiled
    for record in model, compiled, compiled.specification, *compiled.term_sets:
        with pytest.raises(dataclasses.FrozenInstanceError):
            record.columns = ()


def test_model_exposes_only_read_only_arrays(model):
    members = [getattr(model, name) for name in dir(model) if not name.startswith("_")]
    assert not any(isinstance(member, np.ndarray) for member in members)
    for table in model.tables.values():
        assert not table.values.flags.writeable
        assert not table.log_values.flags.writeable


def test_table_data_rejects_unknown_metadata(counts):
    data = get_table_data(counts)
    with pytest.raises(TypeError, match="priour"):
        dataclasses.replace(data, priour=1)
    with pytest.raises(TypeError, match="titel"):
        data.presentation._replace(titel="")
