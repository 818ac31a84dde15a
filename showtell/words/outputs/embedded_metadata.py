"""What a photo says of itself, as the XMP packet that its first sidecar must begin from.

Once there is a sidecar, digiKam ignores the photo's own XMP, its caption, author and rights, and
Immich its keywords.
"""

import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from showtell.words.outputs.xmp_packet import EMPTY, Packet, Property

DC = "http://purl.org/dc/elements/1.1/"
SUBJECT = Property(DC, "dc:subject", "Bag")
IPTC_KEYWORDS, WINDOWS_KEYWORDS = (2, 25), 0x9C9E
CREDITS = (
    (Property(DC, "dc:title", "Alt"), (2, 5), None),
    (Property(DC, "dc:description", "Alt"), (2, 120), 0x010E),
    (Property(DC, "dc:creator", "Seq"), (2, 80), 0x013B),
    (Property(DC, "dc:rights", "Alt"), (2, 116), 0x8298),
)
"""Each with its dataset in IPTC, and its tag in Exif."""
BASIC, EXIF, PHOTOSHOP = (
    f"http://ns.adobe.com/{name}/1.0/" for name in ("xap", "exif", "photoshop")
)
DESCRIPTIVE = (
    *(DC, BASIC, EXIF, PHOTOSHOP),
    "http://ns.adobe.com/lightroom/",
    "http://iptc.org/",
    "http://www.digikam.org/",
    "http://www.metadataworkinggroup.com/",
    "http://ns.microsoft.com/photo/",
    "http://ns.acdsee.com/",
    "http://ns.iview-multimedia.com/",
)
"""Of the other namespaces, some hold edits or a rotation, which would be applied a second time."""
DATES = (
    Property(BASIC, "xmp:CreateDate"),
    Property(EXIF, "exif:DateTimeOriginal"),
    Property(PHOTOSHOP, "photoshop:DateCreated"),
)
"""In a sidecar, these overrule the date in Exif."""
EXIF_IFD, TAKEN_AT = 0x8769, 0x9003
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def embedded_metadata(photo: Path) -> Packet:
    """A part that is damaged is left out."""
    xmp, iptc, exif = _read(photo)
    packet = Packet()
    with suppress(ValueError):
        packet = Packet(xmp) if b"xmpmeta" in xmp else Packet(_wrapped(xmp))
    packet.keep_only(DESCRIPTIVE)
    for one in DATES if TAKEN_AT in exif else ():
        packet.remove(one)
    windows = exif.get(WINDOWS_KEYWORDS)
    windows = windows.decode("utf-16-le", "ignore") if isinstance(windows, bytes) else ""
    # IPTC cuts a keyword short, so beside XMP's it would be there twice.
    own = packet.values(SUBJECT)
    others = _texts([iptc.get(IPTC_KEYWORDS), windows.split(";")])
    packet.extend(SUBJECT, (t for t in others if len(t) < 32 or not _begins_any(t, own)))
    for one, dataset, tag in CREDITS:
        if not packet.values(one):
            packet.extend(one, (_texts([iptc.get(dataset)]) or _texts([exif.get(tag)]))[:1])
    return packet


def _read(photo: Path) -> tuple[bytes, dict[Any, Any], dict[Any, Any]]:
    from PIL.IptcImagePlugin import getiptcinfo

    from core.images.decoding import open_file
    from core.images.pillow_settings import PILLOW_SETTINGS

    xmp, iptc, exif = b"", dict[Any, Any](), dict[Any, Any]()
    # Decoders raise errors of many kinds on damaged metadata.
    with suppress(Exception), PILLOW_SETTINGS, open_file(photo) as image:
        with suppress(Exception):
            tags = image.getexif()  # This also reads a PNG's chunks after the pixels.
            exif = {**tags, **tags.get_ifd(EXIF_IFD)}
        xmp = image.info.get("xmp") or b""
        iptc = getiptcinfo(image) or {}  # type: ignore[arg-type]
    return bytes(xmp).rstrip(b"\0 \r\n"), iptc, exif


def _wrapped(xmp: bytes) -> bytes:
    """A photo may hold bare RDF, which Exiv2 does not take for a sidecar."""
    rdf = re.search(rb"<rdf:RDF.*</rdf:RDF>", xmp, re.DOTALL)
    return re.sub(rb"<rdf:RDF[^>]*/>", lambda empty: (rdf or empty)[0], EMPTY)


def _begins_any(start: str, texts: Iterable[str]) -> bool:
    return any(text.startswith(start) for text in texts)


def _texts(values: Iterable[Any]) -> list[str]:
    found = []
    for value in values:
        for one in value if isinstance(value, list) else [value]:
            if isinstance(one, str | bytes):
                found.append(_NOT_IN_XML.sub("", _decoded(one)).strip())
    return [text for text in found if text]


def _decoded(value: str | bytes) -> str:
    """Pillow reads Exif's text as Latin-1, though most programs write UTF-8."""
    try:
        return (value.encode("latin-1") if isinstance(value, str) else value).decode()
    except UnicodeError:
        return value if isinstance(value, str) else value.decode("cp1252", "replace")
