import attrs
import pytest

from core import Context, Registry
from core.settings import Choice
from plugins.memories.specs import RAM
from tests import tiny_models
from tests.listening import Listener


@pytest.fixture(scope="session")
def bert(tmp_path_factory):
    return str(tiny_models.tiny_bert(tmp_path_factory.mktemp("bert")))


@pytest.fixture
def start(bert):
    """Starts a learner, by default on a tiny encoder. Its warnings are `context.progress`'s."""

    def started(name, **settings):
        context = Context(
            memory=RAM.create(),
            perceiver=Choice("made up"),
            space={"model": "made up"},
            progress=Listener(),
        )
        fields = attrs.fields_dict(Registry.installed().learners[name].load().settings_class())
        return context.start_learner(
            name, {"model": bert} | settings if "model" in fields else settings
        )

    return started
