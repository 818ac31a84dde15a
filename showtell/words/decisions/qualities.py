"""Words for how a photo was taken. They hold or fail of any subject, so they need no gate."""

import re
from collections.abc import Sequence

_QUALITY = re.compile(
    r"blur\w*|(?:un|de)?focus\w*|(?:un)?sharp(?:ness)?|fuzzy|shaky|crisp|(?:over|under)?expos\w+"
    r"|dark|dim|bright|lit|backlit|glare|contrast|noisy|noise|grainy|pixell?ated|resolution|quality"
    r"|monochrome|gr[ae]yscale|sepia|black and white|watermark\w*|tilted|crooked|rotated|sideways"
    r"|upside down|(?:in|out)doors?|close ?up"
)
_FILLER = re.compile(
    r"\b(?:a|is|too|very|slightly|not|no|has|in|out|of|over|under|low|high|good|bad|poor|well|badly"
    r"|ok|okay|fine|clear|normal|usable"
    r"|poorly|motion|camera|photos?|pictures?|images?|shots?)\b|\s"
)


def are_qualities(words: Sequence[str]) -> bool:
    """Whether they are such as "blurry", "too dark" and "good", but not "dark" and "milk"."""
    plain = [re.sub("[-_]", " ", word) for word in words]
    rest = (_FILLER.sub("", _QUALITY.sub("", word)) for word in plain)
    return any(map(_QUALITY.search, plain)) and not any(rest)
