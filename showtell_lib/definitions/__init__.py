"""Definitions and queries: one expression type, read from English, reasoned over and evaluated.

May import `core`, and no other folder here. Lark is imported only when a sentence is parsed.

`parser` takes a sentence through `tokenizer`, `sentence_forms`, `terminals`, `precedence` and
`grammar`, in that order. `count_parser` reads a query that counts objects, and `counts` answers it.
"""

from showtell_lib.definitions.counts import CountQuery
from showtell_lib.definitions.evaluation import (
    probability,
    probability_to_onnx,
    truth,
    truth_to_onnx,
)
from showtell_lib.definitions.expressions import (
    ANYTHING,
    NOTHING,
    And,
    Compare,
    DefinitionError,
    Expression,
    Is,
    Not,
    Or,
    atoms_in,
    attributes_in,
    from_json,
    gated,
    substituted,
    to_json,
    words_in,
)
from showtell_lib.definitions.lexicon import Lexicon, Range, dependency_order
from showtell_lib.definitions.parser import (
    Definition,
    Query,
    check_definition,
    parse_definition,
    parse_query,
)
from showtell_lib.definitions.satisfiability import entails, satisfiable

__all__ = [
    "ANYTHING",
    "NOTHING",
    "And",
    "Compare",
    "CountQuery",
    "Definition",
    "DefinitionError",
    "Expression",
    "Is",
    "Lexicon",
    "Not",
    "Or",
    "Query",
    "Range",
    "atoms_in",
    "attributes_in",
    "check_definition",
    "dependency_order",
    "entails",
    "from_json",
    "gated",
    "parse_count_query",
    "parse_definition",
    "parse_query",
    "probability",
    "probability_to_onnx",
    "satisfiable",
    "substituted",
    "to_json",
    "truth",
    "truth_to_onnx",
    "words_in",
]


def parse_count_query(text: str, lexicon: Lexicon) -> CountQuery:
    """Read "at least three platelets". Anything unknown, ambiguous or impossible is an error."""
    from showtell_lib.definitions import count_parser  # Its patterns would slow every start.

    return count_parser.parse(text, lexicon)
