"""Headless Chromium, for the tests and for `make perf`."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")


@contextmanager
def opened(path):
    """On leaving, the page must have logged nothing, shown no dialog and asked for nothing but itself."""
    url, troubles = path.resolve().as_uri(), []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=["--host-resolver-rules=MAP * ~NOTFOUND"])
        page = browser.new_page(viewport={"width": 1440, "height": 1000})
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda found: troubles.append(str(found)))
        page.on("request", lambda request: request.url.startswith((url, "blob:")) or troubles.append(request.url))
        page.goto(url)
        yield page
        browser.close()
    assert not troubles, troubles
