"""Renders a model's reasoning as HTML. Any HTML of its own stays text, and so do its links and images."""

import mistune

_LONGEST = 20_000


class _Inert(mistune.HTMLRenderer):
    def link(self, text: str, url: str, title: str | None = None) -> str:
        address = mistune.escape(url)
        return text if text == address else f"{text} ({address})"

    image = link


_render = mistune.create_markdown(renderer=_Inert(escape=True), plugins=["table"])


def to_html(text: str) -> str:
    """Returns an empty string for a text that is too long to render quickly, which is then shown as it is."""
    return str(_render(text)) if len(text) <= _LONGEST else ""
