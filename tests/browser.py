"""Headless Chromium, for the tests and for `make perf`."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
SCREENS = {
    "desktop": {"viewport": {"width": 1440, "height": 1000}},
    "phone": {"viewport": {"width": 390, "height": 780}, "is_mobile": True, "has_touch": True},
}


@contextmanager
def opened(path, screen="desktop", address=""):
    """On leaving, the page must have logged nothing, shown no dialog and asked for nothing but itself."""
    url, troubles = path.resolve().as_uri(), []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=["--host-resolver-rules=MAP * ~NOTFOUND"])
        page = browser.new_page(**SCREENS[screen])
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda found: troubles.append(str(found)))
        page.on("request", lambda request: request.url.startswith((url, "blob:")) or troubles.append(request.url))
        page.goto(url + address)
        yield page
        assert page.evaluate("document.documentElement.scrollWidth") <= SCREENS[screen]["viewport"]["width"]
        browser.close()
    assert not troubles, troubles
