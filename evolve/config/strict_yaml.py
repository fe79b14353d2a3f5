"""Parses YAML settings, and refuses what PyYAML would silently drop, expand without limit, or crash on."""

import re
from dataclasses import dataclass, field
from typing import Any

import yaml

from evolve.config.settings import Settings
from evolve.errors import UserError

_DEEPEST = 64
_MOST_VALUES = 50_000
_MOST_CHARACTERS = 4_000_000
_LONGEST_INTEGER = 100

_TAG = "tag:yaml.org,2002:"
_SCALAR_TYPES = ("str", "int", "float", "bool", "null", "timestamp")
_LONE_SURROGATE = re.compile("[\ud800-\udc7f\udd00-\udfff]")  # the others stand for the bytes of a file's name


def parse_yaml(text: str, where: str) -> Any:
    """Returns the value of a YAML document whose keys are text. Raises a one-line `UserError` that names `where`."""
    try:
        return yaml.load(text, _Loader)
    except _Refused as error:
        raise UserError(f"in {where}, {error}") from None
    except yaml.MarkedYAMLError as error:
        cause = ", ".join(filter(None, [error.context, error.problem]))
        mark = error.problem_mark
        place = f", at line {mark.line + 1}, column {mark.column + 1}" if mark else ""
        raise UserError(f"{where} is not valid YAML: {_one_line(cause)}{place}") from None
    except (yaml.YAMLError, ValueError, OverflowError) as error:  # the last two come from escapes such as "\U99999999"
        cause = str(error).replace('in "<unicode string>",', "at")
        raise UserError(f"{where} is not valid YAML: {_one_line(cause)}") from None


def _one_line(text: str) -> str:
    return " ".join(text.split())[:200]


class _Refused(Exception):
    """Valid YAML that cannot be settings. The message says why."""


@dataclass
class _Key:
    """A place in the tree of keys, where `a.b: 1` and `a: {b: 1}` lead to the same place."""

    line: int | None = None
    """The line on which the key was given, or None if it only begins dotted keys."""
    children: dict[str, "_Key"] = field(default_factory=dict)


class _Loader(yaml.SafeLoader):
    """A safe loader that checks the document's nodes before it builds values from them."""

    _depth = _values = _characters = 0

    def compose_node(self, parent: Any, index: Any) -> Any:
        """Counts values as they are parsed, so that a document past a limit is not read to its end."""
        self._count(self._depth)
        self._depth += 1
        node = super().compose_node(parent, index)
        self._depth -= 1
        return node

    def construct_document(self, node: yaml.Node) -> Any:
        self._values = 0  # count again, now with every alias expanded
        self._check(node, _Key(), (), 0)
        return super().construct_document(node)

    def _count(self, depth: int) -> None:
        self._values += 1
        if depth > _DEEPEST:
            raise _Refused(f"values are nested more than {_DEEPEST} deep, or an alias refers to itself")
        if self._values > _MOST_VALUES:
            raise _Refused(f"there are more than {_MOST_VALUES:,} keys and values, with aliases expanded")

    def _check(self, node: yaml.Node, place: _Key, path: tuple[str, ...], depth: int) -> None:
        self._count(depth)
        if isinstance(node, yaml.ScalarNode):
            self._read_scalar(node)
        elif isinstance(node, yaml.SequenceNode) and node.tag == f"{_TAG}seq":
            for item in node.value:
                self._check(item, _Key(), path, depth + 1)
        elif isinstance(node, yaml.MappingNode) and node.tag == f"{_TAG}map":
            self._check_mapping(node, place, path, depth)
        else:
            raise _unsupported(node)

    def _check_mapping(self, node: yaml.MappingNode, place: _Key, path: tuple[str, ...], depth: int) -> None:
        for index, (key, value) in enumerate(node.value):
            if key.tag == f"{_TAG}merge":  # the mapping's own keys may override merged ones
                self._check(value, _Key(), path, depth + 1)
                continue
            self._count(depth)
            name = self._read_key(key, is_top=depth == 0)
            node.value[index] = yaml.ScalarNode(f"{_TAG}str", name, key.start_mark), value
            inner_path = (*path, name)
            self._check(value, _claim(place, inner_path, key, value), inner_path, depth + 1)

    def _read_key(self, key: yaml.Node, *, is_top: bool) -> str:
        """Returns a key as text. Below the top a number will do, such as a token's id or the name of an arm."""
        name = self._read_scalar(key) if isinstance(key, yaml.ScalarNode) else None
        if not isinstance(name, str) and (is_top or type(name) not in (int, float)):
            raise _Refused(f"the key at line {_line(key)} is not text; put it in quotes")
        if str(name).count(".") > _DEEPEST:
            raise _Refused(f"the key at line {_line(key)} is nested more than {_DEEPEST} deep")
        return str(name)

    def _read_scalar(self, node: yaml.ScalarNode) -> Any:
        kind = node.tag.removeprefix(_TAG)
        self._characters += len(node.value)
        if self._characters > _MOST_CHARACTERS:
            raise _Refused(f"there are more than {_MOST_CHARACTERS:,} characters, with aliases expanded")
        if kind not in _SCALAR_TYPES:
            raise _unsupported(node)
        if kind == "int" and len(node.value) > _LONGEST_INTEGER:
            raise _Refused(f"the integer at line {_line(node)} has more than {_LONGEST_INTEGER} digits")
        if _LONE_SURROGATE.search(node.value):
            raise _Refused(f"the text at line {_line(node)} has an escape that is not a character")
        try:
            return self.construct_object(node)
        except (ValueError, LookupError, AttributeError, OverflowError):  # each of PyYAML's readers fails its own way
            raise _Refused(
                f"{node.value[:40]!r} at line {_line(node)} is not a valid {kind}; if it is text, put it in quotes"
            ) from None


def _claim(place: _Key, path: tuple[str, ...], key: yaml.Node, value: yaml.Node) -> _Key:
    """Records the last key of `path` below `place`, and returns its own place. Refuses a key that was given before."""
    names = path[-1].split(".")
    for name in names:
        place = place.children.setdefault(name, _Key())
    # A group merges with its dotted keys, but a map inside one, such as model.extra, replaces those before it.
    group = names[-2] if len(names) > 1 else "".join(path[-2:-1])
    replaces_dotted_keys = place.children and group in Settings.model_fields and isinstance(value, yaml.MappingNode)
    if place.line is not None or replaces_dotted_keys:
        lines = f"at lines {place.line} and {_line(key)}" if place.line else f"again at line {_line(key)}"
        raise _Refused(f"the key {_one_line('.'.join(path))} is repeated, {lines}; give it once")
    place.line = _line(key)
    return place


def _unsupported(node: yaml.Node) -> _Refused:
    tag = _one_line(node.tag.replace(_TAG, "!!"))
    return _Refused(f"the value at line {_line(node)} has the YAML type {tag}, which no setting takes")


def _line(node: yaml.Node) -> int:
    return int(node.start_mark.line) + 1
