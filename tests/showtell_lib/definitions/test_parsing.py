import itertools
import re
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from showtell_lib.definitions import (
    And,
    Compare,
    DefinitionError,
    Is,
    Lexicon,
    Not,
    Or,
    Range,
    check_definition,
    parse_definition,
    parse_query,
    truth,
)

FAMILIES = {
    "colour": ["red", "green", "purple"],
    "number": ["one", "two", "three"],
    "shading": ["solid", "striped", "open"],
    "shape": ["oval", "diamond", "squiggle"],
}
CARDS = Lexicon(families=FAMILIES)
WORDS = [word for words in FAMILIES.values() for word in words]
DECK = list(itertools.product(*FAMILIES.values()))
COLUMNS = {word: np.array([word in card for card in DECK]) for word in WORDS}
BIRDS = Lexicon(
    words=["dax", "fep"],
    attributes={
        "size": ["large", "small"],
        "size (number)": Range(10, 100, whole=True),
        "number of faces": Range(1, 3, whole=True),
        "wings": ["yes", "no"],
    },
)


def cards_where(python):
    """The cards that a Python expression picks, which owes nothing to the parser."""
    return [bool(eval(python, {word: word in card for word in WORDS})) for card in DECK]


@pytest.mark.parametrize(
    ("english", "python"),
    [
        ("a red card that is not striped", "red and not striped"),
        ("RED Ovals", "red and oval"),
        ("red but not striped", "red and not striped"),
        ("red or green but not striped", "(red or green) and not striped"),
        ("red but not striped or solid", "red and open"),
        ("red but not striped, or green", "(red and not striped) or green"),
        ("red -striped", "red and not striped"),
        ("red not striped or solid", None),
        ("red & !(two | three)", "red and one"),
        ("any card except red ones", "not red"),
        ("cards except red and green", "purple"),
        ("cards except those that are red and striped", None),
        ("ovals except red cards that are striped", "oval and not (red and striped)"),
        ("anything but red", "not red"),
        ("all except red", "not red"),
        ("any colour but red", "not red"),
        ("any colour but red with two ovals", None),
        ("any card except ovals that are red", "not (oval and red)"),
        ("all cards but the red ones", "not red"),
        ("a red card of any shape but diamond", "red and not diamond"),
        ("all red cards but the striped ones", "red and not striped"),
        ("all red but striped", None),
        ("a red card but striped", "red and striped"),
        ("any red card but only striped ones", "red and striped"),
        ("not red but the green ones", "green"),
        ("not only red but also striped", "red and striped"),
        ("red but not ovals and diamonds", "red and squiggle"),
        ("red but not striped or green", None),
        ("ovals except red or two except solid", None),
        ("red but not striped or solid but not oval", "red and open and not oval"),
        ("red but not (oval or green)", "red and not oval"),
        ("two or three red or green ovals", "not one and not purple and oval"),
        ("a red or green oval or a diamond", "(not purple and oval) or diamond"),
        ("red or green ovals or purple diamonds", "diamond if purple else oval"),
        ("red ovals or diamonds or green squiggles", None),
        ("a card without red or green ovals", "purple or not oval"),
        ("a card that doesn't have two or three ovals", "one or not oval"),
        ("a card that is red, has ovals or is two", "red or oval or two"),
        ("a card that is red, is two or three, and has ovals", "red and not one and oval"),
        pytest.param("not red or two or " * 100 + "oval", None, id="many negations"),
        ("neither red nor striped", "not red and not striped"),
        ("an oval that is neither red, green nor striped", "oval and purple and not striped"),
        ("oval or neither red nor green", "oval or purple"),
        ("not red nor striped", "not red and not striped"),
        ("not either red or striped", "not red and not striped"),
        ("not both red and striped", "not (red and striped)"),
        ("not red and striped", "not red and striped"),
        ("not red or not striped", "not (red and striped)"),
        ("not a red oval", "not (red and oval)"),
        ("a non-red oval", "oval and not red"),
        ("a card that isn't red", "not red"),
        ("a card without ovals or diamonds", "squiggle"),
        ("a red card that doesn't have ovals", "red and not oval"),
        ("red and either two or three", "red and not one"),
        ("either red or green and not striped", "not purple and not striped"),
        ("either red or oval and either two or solid", "(red or oval) and (two or solid)"),
        ("red, striped, oval", "red and striped and oval"),
        ("red, striped and not oval", "red and striped and not oval"),
        ("red, two or oval", "red or two or oval"),
        ("red, two, or oval but not solid", "(red or two or oval) and not solid"),
        ("red or green, and striped", "not purple and striped"),
        ("red and (two or three)", "red and not one"),
        ("red or green ovals", "not purple and oval"),
        ("two red or green ovals", "two and not purple and oval"),
        ("red ovals or green diamonds", "(red and oval) or (green and diamond)"),
        ("a red card or a green oval", "red or (green and oval)"),
        ("a red card that is striped or solid", "red and not open"),
        ("a red card that is striped or a green card", "(red and striped) or green"),
        ("a card that is red or green with two ovals", "not purple and two and oval"),
        ("a card that is red and has two or three ovals", "red and not one and oval"),
        ("a card that is red or green and is striped", "not purple and striped"),
        ("ovals that are red or diamonds that are two", "(oval and red) or (diamond and two)"),
        ("two things whose colour is red or whose shape is oval", "two and (red or oval)"),
        ("one that is red", "red"),
        ("a card with one oval", "one and oval"),
        ("photos of red cards", "red"),
        ("red or green and striped", None),
        ("not red or green", None),
        ("not two red", None),
        ("red or striped ovals", None),
        ("a red card or a green card that is striped", None),
        ("a red one", None),
        ("red if striped", None),
        ("(red or green) if striped", None),
        ("red when it is striped", None),
        ("a red card if striped", None),
        ("red cards whenever striped", None),
        ("if striped, red", None),
        ("red and if striped, oval", None),
        ("red but only if striped", "red and striped"),
        ("red except when striped", "red and not striped"),
        ("photos when the colour is red", "red"),
        ("the color is red", "red"),
        ("the colour is red or green, a red card", "red"),
        ("colour = red and shape != oval", "red and not oval"),
        ("the colour is red, green or purple", "True"),
        ("the colour isn't red or green", "purple"),
        ("the colour of the card is neither red nor green", "purple"),
        ("a card's colour is anything but red", "not red"),
        ("the colour is red but the shape is not oval", "red and not oval"),
        ("colour is red or green and shape is oval", "not purple and oval"),
        ("it is red or green and the shape is oval", "not purple and oval"),
        ("ovals where the colour is red or the number is two", "oval and (red or two)"),
        ("the colour is red or the shape is oval and the number is two", None),
    ],
)
def test_english_picks_the_cards_that_a_person_would_or_is_refused_as_ambiguous(english, python):
    if python is None:
        with pytest.raises(DefinitionError, match="ambiguous"):
            parse_query(english, CARDS)
    else:
        found = truth(parse_query(english, CARDS).expression, CARDS, COLUMNS)
        assert found.tolist() == cards_where(python)


def test_an_ambiguity_is_refused_with_two_readings_that_can_be_pasted_back():
    with pytest.raises(DefinitionError) as refusal:
        parse_query("red and two or three", CARDS)
    offered = re.findall(r"'(.+?)'", str(refusal.value))
    assert [truth(parse_query(o, CARDS).expression, CARDS, COLUMNS).tolist() for o in offered] == [
        cards_where("(red and two) or three"),
        cards_where("red and (two or three)"),
    ]


@pytest.mark.parametrize(
    ("sentence", "word"),
    [
        ("A lucky card is a red card that is not striped.", "lucky card"),
        ("Lucky cards are red cards that are not striped", "lucky card"),
        ("lucky means red and not striped", "lucky"),
        ("lucky: red, not striped", "lucky"),
        ("lucky = red and not striped", "lucky"),
        ("define lucky as red and not striped", "lucky"),
        ("If red and not striped then lucky", "lucky"),
        ("if a card is red and is not striped, then it is a lucky card", "lucky card"),
        ("if it's red but not striped, it is called lucky", "lucky"),
        ("a card is lucky if it is red and not striped", "lucky"),
        ("a card is lucky only if it is red and not striped", "lucky"),
        ("if a card is red and not striped, then the card is lucky", "lucky"),
        ("if red and not striped, then we call it lucky", "lucky"),
        ("the word lucky means red and not striped", "lucky"),
        ("Lucky if the colour is red and the shading is not striped", "lucky"),
        ("lucky, when red and not striped", "lucky"),
        ("LUCKY iff red but not striped", "lucky"),
        ("a lucky card if and only if it is red and not striped", "lucky card"),
        ("lucky as long as it is red and not striped", "lucky"),
        ("lucky if red unless striped", "lucky"),
        ("lucky is when it is red and not striped", "lucky"),
        ("it's lucky whenever it's red and not striped", "lucky"),
        ("a card counts as lucky if it is red and not striped", "lucky"),
        ("a card is considered lucky if it is red and not striped", "lucky"),
        ("a red card is lucky if it is not striped", "lucky"),
        ("milk is stale if it is red and not striped", "stale"),
        ("call a card lucky if it is red and not striped", "lucky"),
        ("when a card is red and not striped, it is lucky", "lucky"),
        ("if it is red and not striped it is lucky", "lucky"),
        ("if red and not striped, lucky", "lucky"),
        ("if red and not striped then tag it as lucky", "lucky"),
        ("if red and not striped then they are winners", "winner"),
        ("let lucky be red and not striped", "lucky"),
        ("all lucky cards are red and not striped", "lucky card"),
        ("cookies are red and not striped", "cookie"),
        ("a mug is lucky when it is red and not striped", "lucky"),
        ("a lucky mug is a red mug that is not striped", "lucky mug"),
        ('"Rock and Roll" means red and not striped', "Rock and Roll"),
        ("幸运卡 means red and not striped", "幸运卡"),
    ],
)
def test_each_form_of_definition_names_its_word_and_its_meaning(sentence, word):
    definition = parse_definition(sentence, CARDS)
    assert (definition.word, definition.expression) == (word, And((Is("red"), Not(Is("striped")))))


@pytest.mark.parametrize(
    "sentence",
    ["an oval is lucky if it is red or green", "if it is red or green, then the oval is lucky"],
)
def test_a_known_word_as_the_subject_is_part_of_the_meaning(sentence):
    assert str(parse_definition(sentence, CARDS)) == "lucky = oval and (red or green)"


def test_a_new_name_does_not_change_what_known_words_already_say():
    lexicon = Lexicon(families=FAMILIES, definitions={"lucky": Is("two")})
    with pytest.raises(DefinitionError, match="'red oval' already means 'red and oval'"):
        parse_definition("a red oval is lucky", lexicon)
    assert parse_definition("a red oval is oval and red", lexicon).word == "red oval"
    assert parse_definition('"red oval" means lucky', lexicon).word == "red oval"


def test_the_nouns_that_were_passed_over_are_reported():
    assert parse_query("photos of red cards", CARDS).ignored == ("photos", "cards")


@pytest.mark.parametrize(
    ("sentence", "message"),
    [
        ("x is a red squigle", "'squigle'. Did you mean 'squiggle'"),
        ("x is a rde card", "'rde'. Did you mean 'red'"),
        ("a big dimond is a red dimond", "Did you mean 'diamond'"),
        ("x is a red crad", "'crad'. Did you mean 'card'"),
        ("if it is red then it is not cool", "says what something is not"),
        ("x is usually red", "'usually' is a hedge"),
        ("x if the shape is red", "'red' is not a word of 'shape', which has: oval, diamond"),
        ("x is colour:blue", "'blue' is not a word of 'colour'"),
        ("the colour is red", "speaks of a family"),
        ("the colour of a lucky card is red", "speaks of a family"),
        ("a lucky card's colour is red", "speaks of a family"),
        ("lucky is red if striped", "could define 'lucky' or 'red'"),
        ("a winner is an oval when it is red", "could define 'winner' or 'oval'"),
        ("lucky is rde if striped", "could define 'lucky' or 'rde'"),
        ("lucky means red if striped", "ambiguous"),
        ("lucky if red if striped", "ambiguous"),
        ("x is 2 ovals", "Unknown word '2'. Teach"),
        ("x is a blue card", "Unknown word 'blue'"),
        ("x is a red triangle", "Unknown word 'triangle'"),
        ("x is red and green", "'x'.*red and green exclude each other"),
        ("x is an oval that is red and not red", "'red and not red' is a contradiction"),
        ("x is neither red, green nor purple", "contradiction"),
        ("x is red or x", "cycle: x -> x"),
        ("x is a card", "no known word"),
        ("x is red or a card", "no known word"),
        ("x is (red or green", "bracket is never closed"),
        ("x is red)", "'\\)' is out of place"),
        ("x is that or card with ovals", "'or' is out of place"),
        ("x is red and", "nothing follows 'and'"),
        ("x is red and not", "follows 'not'"),
        ("red and striped", "Cannot tell which word"),
        ("", "Cannot tell which word"),
        ("a lucky card has two ovals and is red", "reads as a clause"),
        ("if red then lucky, otherwise dull", "reads as a clause"),
        ("a red oval is a lucky card", "Put the new word first"),
        ("not means red", "cannot be a new word"),
        ("x is " + "(" * 41 + "red" + ")" * 41, "nest more than 40"),
        ("x is " + "red or " * 600 + "red", "limit is 4,000"),
    ],
)
def test_a_faulty_definition_is_refused_with_its_cause(sentence, message):
    with pytest.raises(DefinitionError, match=message):
        parse_definition(sentence, CARDS)


def test_a_defined_word_may_drop_its_general_noun_unless_that_is_ambiguous():
    one = {"lucky card": Is("red")}
    assert (
        str(parse_query("not lucky", Lexicon(words=["red"], definitions=one))) == "not lucky card"
    )
    two = {**one, "lucky tile": Is("red")}
    with pytest.raises(DefinitionError, match="Did you mean 'lucky card'"):
        parse_query("not lucky", Lexicon(words=["red"], definitions=two))


def test_a_general_noun_that_is_nearly_a_known_word_is_not_passed_over():
    with pytest.raises(DefinitionError, match="Did you mean 'cart'"):
        parse_query("red card", Lexicon(words=["red", "cart"]))


def test_a_new_meaning_may_not_close_a_cycle_or_leave_another_word_impossible():
    lexicon = Lexicon(
        families=FAMILIES,
        definitions={"lucky": Is("red"), "grand": And((Is("lucky"), Is("oval")))},
    )
    with pytest.raises(DefinitionError, match="lucky -> grand -> lucky"):
        parse_definition("lucky means grand or two", lexicon)
    with pytest.raises(DefinitionError, match="'grand' rests on it"):
        parse_definition("LUCKY means diamond", lexicon)


@pytest.mark.parametrize(
    ("words", "text", "meant"),
    [
        (["torus_knot"], "Torus-Knots", ["torus_knot"]),
        (["light", "blue", "light blue"], "light blue", ["light blue"]),
        (["cherry", "box", "leaf", "mouse"], "cherries, boxes, leaves, mice", None),
        (["stripes"], "a stripe", None),
        (["glass", "glasses"], "glasses", ["glasses"]),
        (["红色", "条纹"], "红色条纹", None),
        (["Красный", "नीला", "Straße"], "КРАСНЫЙ and नीला and STRASSE", None),
        (["café"], "cafe\u0301", None),
        (["no entry", "c++", "3.5", "men's"], "no entry and c++ and 3.5 and men’s", None),
        (["a", "b"], "a and b", None),
        (["or", "red"], '"or" and red', None),
    ],
)
def test_words_are_found_in_any_case_number_or_script(words, text, meant):
    parts = tuple(map(Is, meant or words))
    expected = And(parts) if len(parts) > 1 else parts[0]
    assert parse_query(text, Lexicon(words=words)).expression == expected


def test_a_word_with_and_in_it_is_ambiguous_only_where_its_parts_could_both_hold():
    words = ["black", "white", "black and white"]
    exclusive = Lexicon(families={"colour": words})
    assert parse_query("black and white", exclusive).expression == Is("black and white")
    with pytest.raises(DefinitionError, match="ambiguous"):
        parse_query("black and white", Lexicon(words=words))


@pytest.mark.parametrize("lexicon", [BIRDS, Lexicon(words=["dax"], attributes=None)])
@pytest.mark.parametrize(
    ("phrase", "sign"),
    [
        ("equal to", "=="),
        ("greater than", ">"),
        ("greater than or equal to", ">="),
        ("lesser than", "<"),
        ("lesser than or equal to", "<="),
        ("not equal to", "!="),
        ("not greater than", "!>"),
        ("not lesser than", "!<"),
    ],
)
def test_licons_templates_are_read_with_each_operator(phrase, sign, lexicon):
    either = Or((Compare("size (number)", sign, 40), Compare("wings", "==", "no")))
    base = f"If size (number) is {phrase} 40 or wings is equal to no, then wug."
    assert parse_definition(base, lexicon).expression == either
    child = f"Wug is the dax with size (number) {phrase} 40 or wings equal to no."
    assert parse_definition(child, lexicon).expression == And((Is("dax"), either))


def test_a_combination_needs_both_of_its_parts():
    definition = parse_definition("Wug is the combination of dax and fep.", BIRDS)
    assert str(definition) == "wug = dax and fep"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("wing span equal to 3", "Unknown attribute 'wing span'"),
        ("size equal to huge", "never 'huge'. Choose from: large, small"),
        ("size greater than large", "cannot be greater or less"),
        ("number of faces equal to many", "is a number"),
        ("number of faces greater than", "compared with nothing"),
        ("number of faces greater than 3", "contradiction"),
        ("size (number) > 20 and size (number) < 21", "contradiction"),
    ],
)
def test_a_faulty_comparison_is_refused_with_its_cause(text, message):
    with pytest.raises(DefinitionError, match=message):
        parse_query(text, BIRDS)


expressions = st.recursive(
    st.sampled_from(WORDS).map(Is),
    lambda parts: st.one_of(
        parts.map(Not),
        st.lists(parts, min_size=2, max_size=3).map(tuple).map(And),
        st.lists(parts, min_size=2, max_size=3).map(tuple).map(Or),
    ),
    max_leaves=8,
)


@given(expressions)
def test_a_printed_reading_reads_back_as_itself(expression):
    expected = cards_where(str(expression))
    if any(expected):
        found = truth(parse_query(str(expression), CARDS).expression, CARDS, COLUMNS)
        assert found.tolist() == expected
    else:
        with pytest.raises(DefinitionError, match="Nothing can be"):
            parse_query(str(expression), CARDS)


SOUP = "red green one ovals card a not no and or but except either neither nor both that is , ( )"


@given(st.lists(st.lists(st.sampled_from(SOUP.split()), max_size=9).map(" ".join), max_size=30))
def test_any_jumble_of_words_is_read_or_refused_with_a_message(texts):
    for text in texts:
        try:
            expression = parse_query(text, CARDS).expression
        except DefinitionError:
            continue
        assert truth(expression, CARDS, COLUMNS).any()


@given(st.text(max_size=30), st.text(max_size=30))
def test_text_without_a_known_word_never_makes_a_definition(name, body):
    with pytest.raises(DefinitionError):
        parse_definition(f"{name} is {body}", Lexicon(words=["vermilion"]))


def test_evaluating_does_not_import_lark():
    program = (
        "import sys, numpy; from showtell_lib.definitions import *;"
        "probability(from_json({'word': 'a'}), Lexicon(), {'a': numpy.ones(1)});"
        "sys.exit('lark' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0


def test_a_value_that_no_object_has_is_named_as_the_fault():
    odd = {"odd": Compare("color", "==", "mauve")}
    lexicon = Lexicon(attributes={"color": ["red", "blue"]}, definitions=odd)
    with pytest.raises(DefinitionError, match="no object has been seen whose color is mauve"):
        check_definition("odd", lexicon)


PREDICATES = [
    "probably not lucky", "probably lucky", "maybe lucky", "usually lucky", "not always lucky",
    "no longer lucky", "never lucky", "hardly lucky", "almost lucky", "less lucky", "also lucky",
    "lucky too", "lucky (perhaps)", "lucky I think", "kind of lucky", "far from lucky",
    "anything but lucky", "lucky or special", "lucky and special", "likely to be lucky",
]  # fmt: skip


@pytest.mark.parametrize("predicate", PREDICATES)
@pytest.mark.parametrize(
    "form",
    [
        "If a card is green then it is {}",
        "when the colour is green, it's {}",
        "if green then {}",
        "a card is {} if it is green",
        "{} when the colour is green",
    ],
)
def test_a_hedge_or_a_denial_is_never_a_name(form, predicate):
    with pytest.raises(DefinitionError, match=r"hedge|clause|is not|Unknown word"):
        parse_definition(form.format(predicate), CARDS)


@pytest.mark.parametrize(
    "sentence",
    [
        "lucky unless the colour is red",
        "lucky because it is red",
        "lucky where the colour is red",
        "lucky in case the colour is red",
        "lucky in case colour is red",
        "lucky once color is red",
        "lucky with colour = red",
        "a lucky card with shape: oval",
        "lucky on condition shading is striped",
        "lucky even if it is red",
        "a card can be lucky if it is red",
        "a card isn't lucky if it is red",
        "a mug wins if it is red",
        "cards win when they are red",
        "if green then it might be lucky",
        "if green then the card wins",
        "if green then lucky unless striped",
        "if green then maybe",
        "most lucky cards are red",
        "some cards are lucky if they are red",
        "lucky cards typically are red",
        "lucky may mean red",
        "lucky does not mean red",
        "I think lucky is red",
        "by lucky I mean red",
        "winners and losers are red",
        "this is red",
    ],
)
def test_a_clause_is_never_a_name(sentence):
    with pytest.raises(DefinitionError, match=r"hedge|clause|is not|Cannot tell|cannot be a new"):
        parse_definition(sentence, CARDS)


@pytest.mark.parametrize(
    "name",
    [
        "out of stock", "ready to ship", "black and white", "tin can", "almost ripe", "very lucky",
        "lily of the valley", "badly damaged", "water lily", "must-have", "what-if", "type i",
        "forget-me-not", "likely winner", "maybe", "warm colour", "off-white colour",
    ],
)  # fmt: skip
@pytest.mark.parametrize("form", ["{} means red", "a {} is red", '"{}" if red'])
def test_an_ordinary_name_of_several_words_is_kept(form, name):
    assert str(parse_definition(form.format(name), CARDS)) == f"{name} = red"


def test_a_sentence_that_could_redefine_either_of_two_words_is_refused():
    lexicon = Lexicon(families=FAMILIES, definitions={"lucky": Is("red"), "grand": Is("two")})
    with pytest.raises(DefinitionError, match="could define 'grand' or 'lucky'"):
        parse_definition("grand is lucky if striped", lexicon)
    with pytest.raises(DefinitionError, match="would define 'card'"):
        parse_definition("a card is lucky unless it is red", lexicon)
    assert str(parse_definition("a card is lucky if striped", lexicon)) == "lucky = striped"


STALL = Lexicon(
    families={"colour": ["orange", "green"], "fruit": ["apple", "fruit:orange", "pear"]},
    words=["ripe"],
)


@pytest.mark.parametrize(
    ("text", "reading"),
    [
        ("orange", "orange"),
        ("oranges", "orange"),
        ("colour:orange", "orange"),
        ("the color is orange", "orange"),
        ("fruit:orange", "fruit:orange"),
        ("Fruit: Oranges", "fruit:orange"),
        ("fruit=orange", "fruit:orange"),
        ('"fruit:orange"', "fruit:orange"),
        ("fruit:apple", "apple"),
        ("the fruit is orange", "fruit:orange"),
        ("the fruit in the photo is an orange", "fruit:orange"),
        ("the fruit is not orange", "not fruit:orange"),
        ("the fruit is apple or orange", "apple or fruit:orange"),
        ("fruit:orange or orange", "fruit:orange or orange"),
        ("the fruit is orange and the colour is not orange", "fruit:orange and not orange"),
        ("the fruit is apple and it is orange", "apple and orange"),
        ("the fruit is ripe", "ripe"),
        ('any fruit that is "orange"', "orange"),
    ],
)
def test_a_family_chooses_between_two_words_of_one_spelling(text, reading):
    assert str(parse_query(text, STALL)) == reading
    assert str(parse_query(reading, STALL)) == reading
    for form in ("nice if {}", "nice: {}", "nice means {}", "if {}, then it is nice"):
        assert str(parse_definition(form.format(text), STALL)) == f"nice = {reading}"


@pytest.mark.parametrize(
    "text", ["any fruit but orange", "an orange fruit", "the fruit is ripe and orange"]
)
def test_a_shared_spelling_beside_its_other_family_is_refused(text):
    with pytest.raises(DefinitionError, match="could be 'fruit:orange'"):
        parse_query(text, STALL)


def test_a_family_that_names_the_subject_may_take_another_familys_word():
    for sentence in (
        "if a fruit is green then it is sour",
        "a fruit is sour if the fruit is green",
    ):
        assert str(parse_definition(sentence, STALL)) == "sour = green"


@given(st.lists(st.sampled_from(f"{SOUP} if when then it x colour : the".split()), max_size=9))
def test_no_jumble_of_words_names_a_condition(words):
    try:
        word = parse_definition(" ".join(words), CARDS).word
    except DefinitionError:
        return
    assert not {"if", "when", "is", "not", "it"} & set(word.split())
