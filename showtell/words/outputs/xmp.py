"""Words as keywords, in the XMP sidecar files that photo managers read."""

import shutil
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from xml.dom import minidom
from xml.parsers.expat import ExpatError

import attrs

from core import Progress, ShowtellError
from core.files import replacing
from core.images import IMAGE_SUFFIXES
from showtell.words.answers import Answer
from showtell.words.results import Written

RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
EMPTY = f'<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="{RDF}"/></x:xmpmeta>'.encode()
LISTS = (
    ("http://purl.org/dc/elements/1.1/", "dc:subject", "Bag", None),
    ("http://ns.adobe.com/lightroom/1.0/", "lr:hierarchicalSubject", "Bag", "|"),
    ("http://www.digikam.org/ns/1.0/", "digiKam:TagsList", "Seq", "/"),
)
"""Each property's namespace, name and container, and what parts a family from its word."""
_NODES = minidom.Document()


@attrs.define
class Sidecars:
    keywords: Mapping[str, Sequence[str]]
    """Each word's levels: its family, if it has one, and itself."""
    progress: Progress
    written: Written = attrs.field(factory=Written, init=False)
    _stems: dict[Path, Counter[str]] = attrs.field(factory=dict, init=False)

    def add(self, answer: Answer) -> None:
        """Add a photo's words to its sidecars. One that cannot be read or written is skipped."""
        if answer.error:
            return self.written.skip(answer, answer.error, self.progress)
        self.written.photos += 1
        keywords = [self.keywords[word] for word in answer.words]
        for path in self._of(answer.photo) if keywords else ():
            try:
                self.written.files += [path] * _add(path, keywords)
            except ShowtellError as error:
                self.written.skip(answer, str(error).removesuffix("."), self.progress)
        return None

    def _of(self, photo: Path) -> list[Path]:
        """Those that it has, or a.xmp. Beside a.png, that could not be a.jpg's, so a.jpg.xmp."""
        if (folder := photo.parent) not in self._stems:
            images = (one for one in folder.iterdir() if one.suffix.lower() in IMAGE_SUFFIXES)
            self._stems[folder] = Counter(one.stem.lower() for one in images)
        shared = self._stems[folder][photo.stem.lower()] > 1
        starts = [photo.name] if shared else [photo.stem, photo.name]
        paths = [folder / f"{start}{end}" for start in starts for end in (".xmp", ".XMP")]
        return [path for path in paths if path.exists()] or paths[:1]


def _add(path: Path, keywords: Sequence[Sequence[str]]) -> bool:
    try:
        document = minidom.parseString(path.read_bytes() if path.exists() else EMPTY)
        (rdf,) = document.getElementsByTagNameNS(RDF, "RDF")
    except (ExpatError, LookupError, OSError, ValueError) as error:
        raise ShowtellError(f"{path} cannot be read as XMP, and was left as it is.") from error
    changed = False
    for namespace, name, container, mark in LISTS:
        wanted = (
            mark.join(level.replace(mark, "-") for level in levels) if mark else levels[-1]
            for levels in keywords
        )
        changed |= _extend(_container(rdf, namespace, name, container), wanted)
    if changed:
        with replacing(path.resolve()) as scratch:
            scratch.write_bytes(b"\n".join(node.toxml().encode() for node in document.childNodes))
            if path.exists():
                shutil.copymode(path, scratch)
    return changed


def _container(rdf: minidom.Element, namespace: str, name: str, kind: str) -> minidom.Element:
    """The list of a property of the photo itself, which is made if it is not there."""
    prefix, local = name.split(":")
    descriptions = _children(rdf, RDF, "Description") or [_append(rdf, "Description")]
    found = [one for each in descriptions for one in _children(each, namespace, local)]
    if not found:
        found = [descriptions[0].appendChild(_NODES.createElementNS(namespace, name))]
        found[0].setAttribute(f"xmlns:{prefix}", namespace)
    for listed in (*_children(found[0], RDF, "Bag"), *_children(found[0], RDF, "Seq")):
        return listed
    # Some programs write a lone keyword as plain text, or as an attribute.
    lone = [_text(found[0]), *(each.getAttributeNS(namespace, local) for each in descriptions)]
    for description in descriptions:
        if description.hasAttributeNS(namespace, local):
            description.removeAttributeNS(namespace, local)
    for node in list(found[0].childNodes):
        if isinstance(node, minidom.Text):
            found[0].removeChild(node)
    _extend(listed := _append(found[0], kind, rdf.prefix), filter(None, lone))
    return listed


def _extend(container: minidom.Element, texts: Iterable[str]) -> bool:
    had = {_text(item).casefold() for item in _children(container, RDF, "li")}
    new = [text for text in dict.fromkeys(texts) if text.casefold() not in had]
    for text in new:
        _append(container, "li").appendChild(_NODES.createTextNode(text))
    return bool(new)


def _append(parent: minidom.Element, name: str, prefix: str | None = None) -> minidom.Element:
    """An element of RDF, by default with its parent's prefix."""
    prefix = prefix or parent.prefix
    element = _NODES.createElementNS(RDF, f"{prefix}:{name}" if prefix else name)
    if name == "Description":
        element.setAttribute(f"{prefix}:about" if prefix else "about", "")
    return parent.appendChild(element)


def _children(parent: minidom.Element, namespace: str, name: str) -> list[minidom.Element]:
    elements = (node for node in parent.childNodes if isinstance(node, minidom.Element))
    return [one for one in elements if (one.namespaceURI, one.localName) == (namespace, name)]


def _text(element: minidom.Element) -> str:
    return "".join(n.data for n in element.childNodes if isinstance(n, minidom.Text)).strip()
