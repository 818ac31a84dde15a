import shutil

import numpy as np
import pytest

from core import ShowtellError, UnreadableObject
from plugins.perceivers.text import TEXT
from tests.listening import Listener

WORDS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "a", "red", "blue", "cube", "cone"]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    """A BERT with random weights, and 16 positions."""
    import torch
    import transformers

    folder = tmp_path_factory.mktemp("bert")
    config = transformers.BertConfig(
        vocab_size=len(WORDS),
        hidden_size=16,
        intermediate_size=16,
        num_hidden_layers=1,
        num_attention_heads=2,
        max_position_embeddings=16,
    )
    with torch.random.fork_rng():
        torch.manual_seed(0)
        network = transformers.BertModel(config).eval()
    network.save_pretrained(folder)
    transformers.BertTokenizer(vocab={w: i for i, w in enumerate(WORDS)}).save_pretrained(folder)
    return network, {"model": str(folder)}


def test_features_are_the_mean_state_at_unit_length_whatever_shares_the_batch(model):
    import torch

    network, settings = model
    mean = network(torch.tensor([[2, 6, 8, 3]])).last_hidden_state[0].mean(0).detach().numpy()
    features = TEXT.create(settings).perceive(["a blue cone a red cube", "Red cube", ""])
    np.testing.assert_allclose(features[1], mean / np.linalg.norm(mean), atol=1e-5)


def test_the_end_of_an_over_long_text_still_counts(model):
    cube, cone = TEXT.create(model[1]).perceive(["a " * 40 + "cube", "a " * 40 + "cone"])
    assert np.abs(cube - cone).max() > 1e-3


def test_a_language_that_the_model_cannot_read_gets_one_warning(model):
    said = (listener := Listener()).said
    perceiver = TEXT.create(model[1], progress=listener)
    perceiver.perceive(["a red cube"])
    assert not said
    perceiver.perceive(["红色方块"])
    perceiver.perceive(["蓝色圆锥"])
    assert len(said) == 1
    assert "multilingual" in said[0]


def test_a_checkpoint_that_lacks_weights_is_not_filled_in_at_random(model, tmp_path):
    network, settings = model
    folder = shutil.copytree(settings["model"], tmp_path / "lacking")
    weights = {k: v for k, v in network.state_dict().items() if "word_embeddings" not in k}
    network.save_pretrained(folder, state_dict=weights)
    with pytest.raises(ShowtellError, match="lacks 1 of BertModel's weights"):
        TEXT.create({"model": str(folder)}).perceive(["a red cube"])


def test_what_is_not_a_text_is_refused():
    with pytest.raises(UnreadableObject, match="not a text"):
        TEXT.create().perceive([{"size": 3}])
