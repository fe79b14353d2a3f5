"""What the terminal shows. The names exported here are public, for packages that add commands of their own."""

from evolve.ui.tables import csv_table, markdown_line, markdown_text
from evolve.ui.terminal import (
    base_url_option,
    err,
    exiting_on_errors,
    harmless,
    json_option,
    out,
    plain,
    ray_option,
    run_command,
    sandbox_option,
    say,
    set_option,
    settings_from,
    show,
    show_json,
    workers_option,
)

__all__ = [
    "base_url_option", "csv_table", "err", "exiting_on_errors", "harmless", "json_option", "markdown_line",
    "markdown_text", "out", "plain", "ray_option", "run_command", "sandbox_option", "say", "set_option",
    "settings_from", "show", "show_json", "workers_option",
]  # fmt: skip
