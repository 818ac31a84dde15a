"""What a user may set for `reader`."""

from typing import Literal
from urllib.parse import urlsplit

import attrs

from plugins.learners.licon import READER
from plugins.support.hub import absolute_if_local

KEY_VARIABLE = "SHOWTELL_API_KEY"
"""Not OPENAI_API_KEY, so that a key for one service is never sent to another unasked."""
DEFAULT_MODEL = "google/flan-t5-base"

Precision = Literal["auto", "float32", "bfloat16", "int8"]


def _check_address(_settings: object, _field: object, address: str | None) -> None:
    """No message repeats the address, which may hold a secret."""
    if address is None:
        return
    if set(address) & set("@?#"):
        raise ValueError(
            "server cannot hold a password or a query, because results record it. Put the key in "
            f"the environment variable {KEY_VARIABLE}"
        )
    try:
        parts = urlsplit(address)
        whole = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        whole = False
    if not whole or not address.isprintable() or " " in address:
        raise ValueError("server must be an address such as http://127.0.0.1:8080/v1")


def _model(name: str, settings: "ReaderSettings") -> str:
    return name if settings.server else absolute_if_local(name)


@attrs.frozen
class ReaderSettings:
    server: str | None = attrs.field(default=None, validator=_check_address, kw_only=True)
    """The address of an OpenAI-compatible server, up to and including any /v1."""
    model: str = attrs.field(
        default=DEFAULT_MODEL,
        converter=attrs.Converter(_model, takes_self=True),  # type: ignore[misc,call-overload]
    )
    """A language model: a name on the hub, a folder, or the name that the server knows it by."""
    method: Literal["verdict", "likelihood", "choice"] = "verdict"
    """Ask if each option is right, weigh how much likelier the definition makes it, or list all."""
    precision: Precision = "auto"
    """`auto` is bfloat16 on a CPU that has it, but float32 for `verdict` and anywhere else."""
    logprobs: bool = True
    """Read a server's probabilities for the first token of its reply, and not the reply's text."""
    timeout: float = attrs.field(default=120.0, validator=attrs.validators.gt(0))
    """The seconds that a server may stay silent."""
    retries: int = attrs.field(default=4, validator=attrs.validators.ge(0))
    """How often a request is sent again, if its failure may pass."""

    def __attrs_post_init__(self) -> None:
        if self.server is None:
            if "://" in self.model:
                raise ValueError("model is a name or a folder. Give an address as learner.server")
            return
        # Some servers ignore the name, and the result would credit their answers to our default.
        if self.model in ("", DEFAULT_MODEL, READER.profiles["quick"]["model"]):
            raise ValueError("with a server, set learner.model to the name of the server's model")
        if self.precision != "auto":
            raise ValueError("a server chooses its own precision, so leave learner.precision out")
