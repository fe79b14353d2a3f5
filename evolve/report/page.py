"""Renders pictures, and the page that holds them. Every value that enters a template is escaped."""

import base64
import hashlib
import re
import time
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from importlib.resources import files
from typing import Any

import jinja2
from markupsafe import Markup

from evolve.records import Picture
from evolve.ui.progress import format_score
from evolve.ui.terminal import harmless

OWN = "evolve.report"


def asset(package: str, name: str) -> str:
    """Returns the text of a file in the package's folder `assets`."""
    return (files(package) / "assets" / name).read_text("utf-8")


def render(package: str, name: str, /, **values: Any) -> Markup:
    """Fills the Jinja template `assets/NAME.html.jinja` of a package."""
    return Markup(_template(package, name).render(values))


def bars(
    title: str, series: Mapping[str, Mapping[str, float]], form: str, caption: str = "", full: float | None = None
) -> Picture:
    """Returns a bar chart of `{series: {label: value}}`, with a group of bars for each label.

    `form` formats a value, as in `"{:.0%}"`. `full` is the value that fills a row; without it each group has a scale
    of its own.
    """
    labels = dict.fromkeys(label for values in series.values() for label in values)
    tops = {label: full or max(values.get(label, 0) for values in series.values()) or 1 for label in labels}
    return Picture(title, render(OWN, "bars", series=series, tops=tops, form=form), caption)


def page(
    title: str,
    subtitle: str,
    pictures: Iterable[Picture],
    tiles: Sequence[Sequence[str]] = (),
    *,
    rewritten_every: float | None = None,
) -> str:
    """Returns a whole HTML page, whose security policy lets it fetch nothing and run only its own script.

    Each tile is a label, a figure and a note. A page whose file is rewritten every so many seconds updates itself.
    """
    named: dict[str, Picture] = {}
    for picture in pictures:
        name = re.sub(r"[^a-z0-9]+", "-", picture.title.lower()).strip("-")
        named[f"{name}-{len(named)}" if name in named or not name else name] = picture
    style = "\n".join(dict.fromkeys([asset(OWN, "page.css"), *(picture.style for picture in named.values())]))
    scripts = dict.fromkeys(picture.script for picture in named.values() if picture.script)
    script = "\n".join([asset(OWN, "page.js"), *scripts])
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    live = rewritten_every and {"written_ms": round(time.time() * 1000), "interval_ms": round(rewritten_every * 1000)}
    parts = {"pictures": named, "tiles": tiles, "style": Markup(style), "script": Markup(script), "digest": digest}
    return str(render(OWN, "page", title=title, subtitle=subtitle, live=live, **parts))


@cache
def _template(package: str, name: str) -> jinja2.Template:
    environment = jinja2.Environment(
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=lambda value: harmless(value) if type(value) is str else value,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["score"] = format_score
    return environment.from_string(asset(package, f"{name}.html.jinja"))
