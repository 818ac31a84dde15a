"""English plurals and singulars."""

import re

_IRREGULAR = {
    "child": "children", "foot": "feet", "goose": "geese", "man": "men", "mouse": "mice",
    "ox": "oxen", "person": "people", "tooth": "teeth", "woman": "women", "die": "dice",
    "leaf": "leaves", "knife": "knives", "tomato": "tomatoes", "potato": "potatoes",
    "bus": "buses", "cookie": "cookies", "movie": "movies", "selfie": "selfies",
}  # fmt: skip
_ENDINGS = (("", "s"), ("y", "ies"), ("f", "ves"), ("fe", "ves"), ("us", "i"), ("is", "es"))


def plurals(noun: str) -> list[str]:
    if len(noun) < 2:
        return []
    forms = [noun.removesuffix(end) + plural for end, plural in _ENDINGS if noun.endswith(end)]
    if noun.endswith(("s", "x", "z", "ch", "sh", "o")):
        forms.append(f"{noun}es")
    return [*forms, _IRREGULAR[noun]] if noun in _IRREGULAR else forms


def singular(noun: str) -> str:
    """The likeliest singular of an English plural."""
    for one, several in _IRREGULAR.items():
        if noun == several:
            return one
    for plural, ending in ((r"(?<=ss|ch|sh)es|(?<=x)es", ""), (r"(?<=..)ies", "y")):
        if (shorter := re.sub(rf"(?:{plural})$", ending, noun)) != noun:
            return shorter
    return re.sub(r"(?<=.[^su])s$", "", noun)
