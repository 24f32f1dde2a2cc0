"""Reading and writing YAML as JSON values. An unquoted word is text unless JSON would disagree."""

import json
import re
from dataclasses import dataclass, field
from typing import Any

import yaml  # type: ignore[import-untyped]
from yaml import MappingNode, Node, SequenceNode

from duetime.cli.terminal import escaped
from duetime.core.errors import Invalid, shown

KeyPath = tuple[str, ...]
Hints = tuple[tuple[str, str], ...]

_STANDARD = "tag:yaml.org,2002:"
_TAGS = {_STANDARD + name for name in ("map", "seq", "str", "int", "float", "bool", "null")}
_TAGS |= {_STANDARD + name for name in ("timestamp", "merge", "value")}
_UNQUOTED = _STANDARD + "value"
_NUMBER = re.compile(r"-?(0|[1-9]\d{,4000})(\.\d+)?([eE][+-]\d{1,3})?", re.ASCII)
_WORDS = {"true": True, "false": False, "null": None, "~": None, "": None}
_SURROGATE_ESCAPE = re.compile(r"\\u[dD][89abAB]")
# An alias can stand for itself, or multiply a small file beyond any memory.
_MAX_DEPTH, _MAX_EXTRA_VALUES = 64, 100_000
_HINTS: Hints = (("[\u00a0\u202f]", "the line has a no-break space, so retype its spaces"),)
_SYNTAX_HINTS: Hints = (
    *_HINTS,
    ("^`", "remove the Markdown fence"),
    (r":\s+[*@]", "put quotes around a value that starts with * or @"),
    (r"^ *\t", "indent with spaces, not tabs"),
    (r"\{.*\$\{", "put quotes around a ${...} that stands inside braces"),
)


@dataclass
class Manifest:
    """A file's values, with the line that each of them is on. An app's values have no text."""

    name: str
    text: str | None
    values: Any = None
    lines: dict[KeyPath, int] = field(default_factory=dict)

    def error(self, path: KeyPath, message: str) -> Invalid:
        """An error at the line of this value or, if it is missing, of the nearest around it."""
        while path and path not in self.lines:
            path = path[:-1]
        return self.error_at(self.lines.get(path, 1), message)

    def error_at(self, line: int, message: str, hints: Hints = _HINTS) -> Invalid:
        if self.text is None:
            return Invalid(f"{self.name}: {message}")
        written = "".join(self.text.split("\n", line)[line - 1 : line])
        fitting = [hint for pattern, hint in hints if re.search(pattern, written)]
        return Invalid("; ".join([f"{self.name}, line {line}: {message}", *fitting]))


class _Loader(yaml.CBaseLoader):  # type: ignore[misc]
    """Tags each unquoted value as such, where YAML 1.1 would guess its type."""


class _PythonLoader(yaml.BaseLoader):  # type: ignore[misc]
    """Slower, but it reads the pair of escapes that a JSON writer makes of an emoji."""


class _Dumper(yaml.CSafeDumper):  # type: ignore[misc]
    def represent_text(self, text: str) -> Node:
        plain = text.isprintable() and isinstance(_unquoted_value(text), str)
        return self.represent_scalar(_STANDARD + "str", text, None if plain else '"')


_Loader.add_implicit_resolver(_UNQUOTED, re.compile(""), None)
_PythonLoader.add_implicit_resolver(_UNQUOTED, re.compile(""), None)
_Dumper.add_representer(str, _Dumper.represent_text)


def write_yaml(values: object) -> str:
    text = yaml.dump(values, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=-1)
    return escaped(text)


def read_yaml(name: str, text: str) -> Manifest:
    manifest = Manifest(name, text)
    try:
        if root := yaml.compose(text, _PythonLoader if _SURROGATE_ESCAPE.search(text) else _Loader):
            manifest.values = _Builder(manifest, len(text) + _MAX_EXTRA_VALUES).value(root, ())
    except yaml.MarkedYAMLError as error:
        # An unclosed quote or a missing colon is noticed only some lines on.
        scanning = isinstance(error, yaml.scanner.ScannerError)
        mark = (scanning and error.context_mark) or error.problem_mark
        problem = ", ".join(filter(None, (error.context, error.problem)))
        raise manifest.error_at(mark.line + 1 if mark else 1, problem, _SYNTAX_HINTS) from None
    except yaml.reader.ReaderError:
        found = yaml.reader.Reader.NON_PRINTABLE.search(text)
        line = text.count("\n", 0, found.start() if found else 0) + 1
        raise manifest.error_at(line, "YAML allows no control character; remove it") from None
    except RecursionError:
        raise manifest.error((), "the file is nested too deeply; flatten it") from None
    except (ValueError, OverflowError):
        raise manifest.error((), "a \\U escape is out of range") from None
    return manifest


@dataclass
class _Builder:
    manifest: Manifest
    values_left: int

    def value(self, node: Node, path: KeyPath, depth: int = 0) -> Any:
        self.values_left -= 1
        if depth > _MAX_DEPTH or self.values_left < 0:
            raise self.manifest.error(path, "this is nested too deeply or repeats too much")
        if node.tag not in _TAGS:
            raise self.manifest.error(path, f"the tag {shown(node.tag)} means nothing here")
        if isinstance(node, MappingNode):
            return self._mapping(node, path, depth + 1)
        if isinstance(node, SequenceNode):
            items = enumerate(node.value)
            return [self.value(item, (*path, str(i)), depth + 1) for i, item in items]
        if node.tag == _STANDARD + "str" or _is_header(path):
            return _joined_surrogates(node.value)
        return _unquoted_value(node.value)

    def _mapping(self, node: MappingNode, path: KeyPath, depth: int) -> dict[str, Any]:
        merged: dict[str, Any] = {}
        own: dict[str, Any] = {}
        for key, value in node.value:
            line = key.start_mark.line + 1
            if key.value == "<<" and key.tag == _UNQUOTED:
                for source in value.value if isinstance(value, SequenceNode) else [value]:
                    if not isinstance(source, MappingNode):
                        raise self.manifest.error_at(line, "<< takes a map, or a list of maps")
                    merged = self.value(source, path, depth) | merged
            elif not isinstance(key.value, str):
                raise self.manifest.error_at(line, "a key must be text; put quotes around it")
            elif (name := _joined_surrogates(key.value)) in own:
                first = self.manifest.lines[*path, name]
                problem = f"{shown(name)} is already given on line {first}; keep one"
                raise self.manifest.error_at(line, problem)
            else:
                self.manifest.lines[*path, name] = line
                own[name] = self.value(value, (*path, name), depth)
        return merged | own


def _is_header(path: KeyPath) -> bool:
    return path[:1] == ("actions",) and path[2:-1] == ("target", "headers")


def _joined_surrogates(text: str) -> str:
    if text.isascii():
        return text
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _unquoted_value(text: str) -> Any:
    """NO, 09:30, 2027-03-25, 0123, +4420 and 12e34 all stay as they were written."""
    if text.lower() in _WORDS:
        return _WORDS[text.lower()]
    return json.loads(text) if _NUMBER.fullmatch(text) else text
