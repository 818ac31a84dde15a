"""Opening the studio in a browser without naming its token, as every user can read a command line.

The browser is given a file that only this user can read, which leads on to the address.
"""

import html
import os
import tempfile
import threading
import webbrowser
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="refresh" content="0; url={address}">
<title>showtell studio</title>
<p><a href="{address}">Open the studio</a></p>
</html>
"""

SNAPS = Path("/snap/bin")
"""A browser that is a snap, as Ubuntu's are, sees only what is not hidden in the home folder."""


@contextmanager
def in_browser(address: str) -> Iterator[None]:
    """The file lasts as long as the block."""
    confined = any((SNAPS / name).exists() for name in ("firefox", "chromium", "brave", "opera"))
    folder = Path.home() if confined and os.access(Path.home(), os.W_OK) else None
    with tempfile.TemporaryDirectory(prefix="showtell-studio-", dir=folder) as private:
        page = Path(private, "start.html")
        page.write_text(PAGE.format(address=html.escape(address)), encoding="utf-8")
        # Some browsers keep the caller waiting until they close.
        threading.Thread(target=webbrowser.open, args=[page.as_uri()], daemon=True).start()
        yield
