"""The newest frame of a camera or a stream, which is opened again whenever it is lost."""

import re
import sys
import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from typing import Any
from urllib.parse import unquote, urlsplit

from core import Progress, ShowtellError, UsageError
from core.types import Pixels
from showtell_lib.sources.clips.decoding import CONTAINERS, MOST_PIXELS, pyav, upright

SCHEMES = ("rtsp", "rtsps", "http", "https", "tcp", "udp")
CAMERAS = {"linux": "v4l2", "darwin": "avfoundation", "win32": "dshow"}
PATIENCE, RETRY, BEHIND = 5, 0.5, 1
"""Seconds: of silence before a stream is lost, between attempts, and of decoding without a rest."""


class Stream:
    """Its `name` has only the host, as cameras take passwords in paths and queries too."""

    def __init__(self, address: str, progress: Progress) -> None:
        self._address, self._progress = address, progress
        self._newest: deque[Any] = deque(maxlen=1)
        self._stopping, self._scheme, self.name = threading.Event(), "", address
        if not re.fullmatch(r"\d+|/dev/[\w/:.-]+|video=[^@]+", address):
            found = re.fullmatch(r"(\w+)://(?:[^/?#]*@)?([\w.:\[\]-]+)([/?][^@]*)?", address)
            if not found or found[1] not in SCHEMES:
                raise UsageError(
                    "After the words file, name a folder, a camera's number, or an address that "
                    f"begins with {', '.join(SCHEMES)}. In a password, write @ / ? # as %40 %2F "
                    "%3F %23. For a video file, use `tag`."
                )
            self._scheme, self.name = found[1], f"{found[1]}://{found[2]}"
        self._av = pyav(self.name)

    def frames(self, every: float) -> Iterator[tuple[float, Pixels]]:
        """Each with the time at which it came. Those that come meanwhile are dropped."""
        threading.Thread(target=self._follow, daemon=True).start()
        try:
            while True:
                if not self._newest:
                    time.sleep(0.02)
                elif isinstance(newest := self._newest.pop(), ShowtellError):
                    raise newest
                else:
                    yield newest[0], upright(*newest[1:])
                    time.sleep(max(newest[0] + every - time.monotonic(), 0))
        finally:
            self._stopping.set()

    def _follow(self) -> None:
        state = "new"
        while not self._stopping.is_set():
            try:
                with ExitStack() as stack:
                    for frame in _decoded(self._open(stack)):
                        if self._stopping.is_set():
                            return
                        if state != "open":
                            self._progress.note(f"Watching {self.name}.")
                        self._newest.append((time.monotonic(), *frame))
                        state = "open"
                reason = "it ended"
            except Exception as error:  # Its own text may quote the address.
                reason = getattr(error, "strerror", None) or type(error).__name__
            if state == "new":
                advice = "Check the address, and any password."
                self._newest.append(ShowtellError(f"Cannot watch {self.name}: {reason}. {advice}"))
                return
            if state == "open":
                self._progress.warn(f"Lost {self.name}: {reason}. Trying again until it is back.")
            state = "lost"
            self._stopping.wait(RETRY)

    def _open(self, stack: ExitStack) -> Any:
        source: Any = self._address
        kind, options = None, {"analyzeduration": "100000", "fpsprobesize": "0"}
        if not self._scheme:
            kind = CAMERAS.get(sys.platform)
            source = f"/dev/video{source}" if kind == "v4l2" and source.isdigit() else source
        elif self._scheme.startswith("rtsp"):
            options |= {"rtsp_transport": "tcp", "protocol_whitelist": "tcp,tls"}
        else:
            options |= {"format_whitelist": f"{CONTAINERS},mpjpeg,mjpeg,jpeg_pipe"}
            options |= {"protocol_whitelist": self._scheme if self._scheme[0] != "h" else "none"}
            source = _Body(source, stack) if self._scheme[0] == "h" else source
        opened = self._av.open(
            source, "r", kind, container_options=options, timeout=(2 * PATIENCE, PATIENCE)
        )
        return stack.enter_context(opened)


def _decoded(container: Any) -> Iterator[tuple[Any, Any]]:
    """If packets come faster than they are decoded, all are dropped up to the next key frame."""
    stream, dropping = container.streams.video[0], False
    stream.codec_context.options = {"max_pixels": str(MOST_PIXELS)}
    rested = asked = time.monotonic()
    for packet in container.demux(stream):
        if (now := time.monotonic()) - asked > 0.002:
            rested = now
        dropping = now - rested > BEHIND or (dropping and not packet.is_keyframe)
        with suppress(ValueError):  # A damaged packet.
            for frame in () if dropping else packet.decode():
                yield frame, stream.sample_aspect_ratio
        asked = time.monotonic()


class _Body:
    """FFmpeg's own HTTP would follow a redirect to another address."""

    def __init__(self, address: str, stack: ExitStack) -> None:
        import httpx

        parts = urlsplit(address)
        login = unquote(parts.username or ""), unquote(parts.password or "")
        bare = parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()
        client = stack.enter_context(httpx.Client(trust_env=False, timeout=PATIENCE))
        reply = stack.enter_context(client.stream("GET", bare))
        if reply.status_code == 401 and parts.username:
            digest = "digest" in reply.headers.get("www-authenticate", "").lower()
            auth = (httpx.DigestAuth if digest else httpx.BasicAuth)(*login)
            reply = stack.enter_context(client.stream("GET", bare, auth=auth))
        if reply.status_code != 200:
            raise OSError(0, f"it answered with the HTTP status {reply.status_code}")
        self._chunks, self._left = reply.iter_bytes(), b""

    def read(self, size: int = -1) -> bytes:
        with suppress(Exception):  # PyAV would print it. A broken connection is an end.
            self._left = self._left or next(self._chunks, b"")
        taken, self._left = self._left[:size], self._left[size:]
        return taken
