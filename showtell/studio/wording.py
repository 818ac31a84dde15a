"""Messages as the page gives them."""

import re

from showtell.studio.models import readable

_FOR_THE_PAGE = {
    r"with --family: ": "under “Each is a kind of”: ",
    r", in the header or with --family": " under “Each is a kind of”",
    r"Name them too, or redefine them first": "Forget or redefine those first",
    r"Add some with `showtell teach`": "Name some, or label a few photos of each",
    r"none \(a cell, a folder, or --none\)": "“none of these”",
    r"run (the command|it) again": "try again",
    r" Give each word by itself, parted by spaces\.": "",
    # Any other advice that names an option or a command is of no use here.
    r"(?<=\.) [^.]*( --[a-z]|`(showtell|teach|label|detect))[^.]*\.": "",
}


def for_the_page(message: str) -> str:
    """Without its advice for the command line."""
    for pattern, replacement in _FOR_THE_PAGE.items():
        message = re.sub(pattern, replacement, message)
    return readable(message)
