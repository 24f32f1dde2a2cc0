"""From YAML to JSON values, with the line of each. A plain word is text unless JSON says not."""

import json
import re
from dataclasses import dataclass, field
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError
from ruamel.yaml.nodes import MappingNode, Node, SequenceNode
from ruamel.yaml.reader import ReaderError
from ruamel.yaml.scanner import ScannerError

from duetime.core.errors import Invalid, shown

Trail = tuple[str, ...]
Hints = tuple[tuple[str, str], ...]

_TAG = re.compile(r"tag:yaml\.org,2002:(map|seq|str|int|float|bool|null|timestamp|merge|value)")
_NUMBER = re.compile(r"-?(0|[1-9]\d{,4000})(\.\d+)?([eE][+-]\d{1,3})?", re.ASCII)
_WORDS = {"true": True, "false": False, "null": None, "~": None, "": None}
# An alias can stand for itself, or multiply a small file beyond any memory.
_DEEPEST, _MOST_EXTRA_VALUES = 64, 100_000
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
    name: str
    text: str
    values: Any = None
    lines: dict[Trail, int] = field(default_factory=dict)

    def fault(self, trail: Trail, message: str) -> Invalid:
        """An error at the line of this value or, if it is missing, of the nearest around it."""
        while trail and trail not in self.lines:
            trail = trail[:-1]
        return self.fault_at(self.lines.get(trail, 1), message)

    def fault_at(self, line: int, message: str, hints: Hints = _HINTS) -> Invalid:
        written = "".join(self.text.split("\n")[line - 1 : line])
        fitting = [hint for pattern, hint in hints if re.search(pattern, written)]
        return Invalid("; ".join([f"{self.name}, line {line}: {message}", *fitting]))


def read(name: str, text: str) -> Manifest:
    manifest, yaml = Manifest(name, text), YAML(typ="safe", pure=True)
    try:
        if root := yaml.compose(text):
            manifest.values = _Builder(manifest).value(root, ())
    except MarkedYAMLError as error:
        # An unclosed quote or a missing colon is noticed only some lines on.
        mark = (isinstance(error, ScannerError) and error.context_mark) or error.problem_mark
        problem = ", ".join(filter(None, (error.context, error.problem)))
        raise manifest.fault_at(mark.line + 1, problem, _SYNTAX_HINTS) from None
    except ReaderError as error:
        line = text.count("\n", 0, error.position)
        raise manifest.fault_at(line + 1, "YAML allows no control character; remove it") from None
    except RecursionError:
        raise manifest.fault((), "the file is nested too deeply; flatten it") from None
    except (ValueError, OverflowError, AssertionError):  # ruamel's own, with no line.
        raise manifest.fault((), "a \\U escape or the %YAML version is out of range") from None
    return manifest


@dataclass
class _Builder:
    manifest: Manifest
    built: int = 0

    def value(self, node: Node, trail: Trail, depth: int = 0) -> Any:
        self.built += 1
        if depth > _DEEPEST or self.built > len(self.manifest.text) + _MOST_EXTRA_VALUES:
            raise self.manifest.fault(trail, "this is nested too deeply or repeats too much")
        if not (tag := _TAG.fullmatch(str(node.tag))):
            raise self.manifest.fault(trail, f"the tag {shown(node.tag)} means nothing here")
        if isinstance(node, MappingNode):
            return self._mapping(node, trail, depth + 1)
        if isinstance(node, SequenceNode):
            items = enumerate(node.value)
            return [self.value(item, (*trail, str(i)), depth + 1) for i, item in items]
        if tag[1] == "str" or _is_header(trail):
            return _text(node.value)
        return _scalar(node.value)

    def _mapping(self, node: MappingNode, trail: Trail, depth: int) -> dict[str, Any]:
        merged: dict[str, Any] = {}
        own: dict[str, Any] = {}
        for key, value in node.value:
            line = key.start_mark.line + 1
            if str(key.tag).endswith(":merge"):
                for source in value.value if isinstance(value, SequenceNode) else [value]:
                    if not isinstance(source, MappingNode):
                        raise self.manifest.fault_at(line, "<< takes a map, or a list of maps")
                    merged = self.value(source, trail, depth) | merged
            elif not isinstance(key.value, str):
                raise self.manifest.fault_at(line, "a key must be text; put quotes around it")
            elif key.value in own:
                first = self.manifest.lines[*trail, key.value]
                problem = f"{shown(key.value)} is already given on line {first}; keep one"
                raise self.manifest.fault_at(line, problem)
            else:
                self.manifest.lines[*trail, key.value] = line
                own[_text(key.value)] = self.value(value, (*trail, key.value), depth)
        return merged | own


def _is_header(trail: Trail) -> bool:
    return trail[:1] == ("actions",) and trail[2:-1] == ("target", "headers")


def _text(scalar: str) -> str:
    """Joins the two escapes that a JSON writer makes of an emoji."""
    return scalar.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _scalar(text: str) -> Any:
    """So NO, 09:30, 2027-03-25, 0123, +4420 and 12e34 all stay as they were written."""
    if text.lower() in _WORDS:
        return _WORDS[text.lower()]
    return json.loads(text) if _NUMBER.fullmatch(text) else text
