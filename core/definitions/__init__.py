"""Definitions and queries: one expression type, read from English, reasoned over and evaluated.

Lark is imported only when a sentence is parsed.
"""

from core.definitions.evaluation import probability, probability_to_onnx, truth, truth_to_onnx
from core.definitions.expressions import (
    And,
    Compare,
    DefinitionError,
    Expression,
    Is,
    Not,
    Or,
    attributes_in,
    from_json,
    gated,
    to_json,
    words_in,
)
from core.definitions.lexicon import Lexicon, Range, dependency_order
from core.definitions.logic import entails, satisfiable
from core.definitions.sentences import Definition, Query, parse_definition, parse_query

__all__ = [
    "And",
    "Compare",
    "Definition",
    "DefinitionError",
    "Expression",
    "Is",
    "Lexicon",
    "Not",
    "Or",
    "Query",
    "Range",
    "attributes_in",
    "dependency_order",
    "entails",
    "from_json",
    "gated",
    "parse_definition",
    "parse_query",
    "probability",
    "probability_to_onnx",
    "satisfiable",
    "to_json",
    "truth",
    "truth_to_onnx",
    "words_in",
]
