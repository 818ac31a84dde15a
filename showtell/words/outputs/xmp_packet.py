"""An XMP packet, whose lists and texts can be changed while all else in it is kept."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple
from xml.dom import XML_NAMESPACE, XMLNS_NAMESPACE, minidom
from xml.parsers.expat import ExpatError
from xml.sax.saxutils import escape

RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
EMPTY = (
    '<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?>'
    f'<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="{RDF}"/></x:xmpmeta>'
    '<?xpacket end="w"?>'
).encode()
_SYNTAX = (RDF, XML_NAMESPACE, XMLNS_NAMESPACE)
_IN_TEXT = {"\r": "&#xD;"}
_IN_ATTRIBUTE = {**_IN_TEXT, "\n": "&#xA;", "\t": "&#x9;", '"': "&quot;"}


class Property(NamedTuple):
    namespace: str
    name: str
    """With its usual prefix."""
    container: str = ""
    """Bag, Seq or Alt. A plain text has none."""

    @property
    def local(self) -> str:
        return self.name.partition(":")[2]


class Packet:
    """Only the properties of the photo itself are read, and none of a structure inside."""

    def __init__(self, content: bytes = EMPTY) -> None:
        """Raises ValueError if it is not XMP."""
        try:
            self._document = minidom.parseString(content)
        except (ExpatError, LookupError) as error:
            raise ValueError(error) from error
        (self._rdf,) = self._document.getElementsByTagNameNS(RDF, "RDF")
        if self._document.doctype:
            raise ValueError("XMP has no document type")

    def __bytes__(self) -> bytes:
        """Indented, as darktable's reader of a.xmp counts on space between the elements."""
        lines = (line for node in self._document.childNodes for line in _lines(node, ""))
        return "\n".join(lines).encode()

    def values(self, of: Property) -> list[str]:
        """Some programs write a lone keyword as plain text, or as an attribute."""
        found = [each.getAttributeNS(of.namespace, of.local) for each in self._descriptions()]
        for element in self._elements(of):
            found += map(_text, [element, *_items(element)])
        return [text for text in found if text]

    def extend(self, of: Property, texts: Iterable[str]) -> None:
        had = {text.casefold() for text in self.values(of)}
        if new := [text for text in dict.fromkeys(texts) if text.casefold() not in had]:
            container = self._container(of)
            for text in new:
                item = self._append(container, "li")
                item.appendChild(self._document.createTextNode(text))
                if of.container == "Alt":
                    item.setAttribute("xml:lang", "x-default")

    def discard(self, of: Property, texts: Iterable[str]) -> None:
        """A list that this empties goes too, as it would hide the photo's other lists."""
        if (unwanted := set(texts)).isdisjoint(values := self.values(of)):
            return
        if unwanted.issuperset(values):
            self.remove(of)
        for element in self._elements(of):
            for item in _items(element):
                if _text(item) in unwanted:
                    item.parentNode.removeChild(item)

    def set_text(self, of: Property, text: str) -> None:
        self.remove(of)
        self._new(of).appendChild(self._document.createTextNode(text))

    def remove(self, of: Property) -> None:
        for element in self._elements(of):
            element.parentNode.removeChild(element)
        for description in self._descriptions():
            if description.hasAttributeNS(of.namespace, of.local):
                description.removeAttributeNS(of.namespace, of.local)

    def keep_only(self, namespaces: tuple[str, ...]) -> None:
        """Remove the properties whose namespace begins with none of these."""
        for description in self._descriptions():
            for node in list(description.childNodes):
                if not (node.namespaceURI or "").startswith(namespaces):
                    description.removeChild(node)
            for node in list(description.attributes.values()):
                if node.namespaceURI and not node.namespaceURI.startswith((*_SYNTAX, *namespaces)):
                    description.removeAttributeNode(node)

    def _container(self, of: Property) -> Any:
        for element in self._elements(of):
            for container in _containers(element):
                return container
        lone = self.values(of)
        self.remove(of)
        container = self._append(self._new(of), of.container)
        self.extend(of, lone)
        return container

    def _new(self, of: Property) -> Any:
        if not self._descriptions():
            about = f"{self._rdf.prefix}:about" if self._rdf.prefix else "about"
            self._append(self._rdf, "Description").setAttribute(about, "")
        element = self._document.createElementNS(of.namespace, of.name)
        element.setAttribute(f"xmlns:{of.name.partition(':')[0]}", of.namespace)
        return self._descriptions()[0].appendChild(element)

    def _append(self, parent: Any, name: str) -> Any:
        """An element of RDF, with the prefix that is in force there."""
        prefix = parent.prefix if parent.namespaceURI == RDF else parent.parentNode.prefix
        qualified = f"{prefix}:{name}" if prefix else name
        return parent.appendChild(self._document.createElementNS(RDF, qualified))

    def _descriptions(self) -> list[Any]:
        return _children(self._rdf, RDF, "Description")

    def _elements(self, of: Property) -> list[Any]:
        return [e for each in self._descriptions() for e in _children(each, of.namespace, of.local)]


def _containers(element: Any) -> list[Any]:
    return _children(element, RDF, "Bag", "Seq", "Alt")


def _items(element: Any) -> list[Any]:
    return [item for container in _containers(element) for item in _children(container, RDF, "li")]


def _children(parent: Any, namespace: str, *names: str) -> list[Any]:
    elements = (node for node in parent.childNodes if isinstance(node, minidom.Element))
    return [one for one in elements if one.namespaceURI == namespace and one.localName in names]


def _text(element: Any) -> str:
    return "".join(n.data for n in element.childNodes if isinstance(n, minidom.Text)).strip()


def _lines(node: Any, indent: str) -> Iterator[str]:
    """minidom's own writer leaves line breaks bare in attributes, where they are read as spaces."""
    if isinstance(node, minidom.Text):
        yield indent + escape(node.data, _IN_TEXT)
    elif not isinstance(node, minidom.Element):
        yield indent + node.toxml()
    else:
        pairs = node.attributes.items()
        start = "".join([node.tagName, *(f' {k}="{escape(v, _IN_ATTRIBUTE)}"' for k, v in pairs)])
        inner = [one for one in node.childNodes if not isinstance(one, minidom.Text)]
        if _text(node) or not any(isinstance(one, minidom.Element) for one in inner):
            content = "".join(line for one in node.childNodes for line in _lines(one, ""))
            yield f"{indent}<{start}>{content}</{node.tagName}>"
        else:
            yield f"{indent}<{start}>"
            yield from (line for one in inner for line in _lines(one, f"{indent} "))
            yield f"{indent}</{node.tagName}>"
