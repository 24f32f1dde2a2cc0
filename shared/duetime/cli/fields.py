"""Options derived from a request model, so that a field added there gets an option here."""

import inspect
import re
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import wraps
from typing import Annotated, Any, Literal, get_args, get_origin

from pydantic import BaseModel
from pydantic.alias_generators import to_snake
from pydantic.fields import FieldInfo

from duetime.cli.field_help import WORDING, Wording
from duetime.cli.options import flag, option, pairs, read_json, split_words
from duetime.client.field_types import accepted, nested_model
from duetime.core.errors import Invalid, shown

Command = Callable[..., None]
# The fields that the user gave, as keyword arguments for the client. The API checks their values.
Fields = Any
_Unset = Annotated[list[str] | None, option("NAME", "Reset this option. Repeatable.")]


def model_options(
    model: type[BaseModel],
    *,
    skip: Collection[str] = (),
    required: Collection[str] = (),
    rename: Callable[[str], str] = str,
    unset: bool = False,
) -> Callable[[Command], Command]:
    """Replaces a command's parameter `fields` with an option for each field of the model.

    A nested model is flattened: `retry` gives --max-attempts, --retry-delay and --backoff.
    With `unset` there is also --unset NAME, which gives that field as None.
    """
    options = [*_options_of(model, skip)]

    def decorate(command: Command) -> Command:
        @wraps(command)
        def with_options(**arguments: Any) -> None:
            fields: dict[str, Any] = {}
            for each in options:
                if (value := arguments.pop(each.parameter_name)) is not None:
                    _set_at(fields, each.path, each.value(value))
            for name in split_words(arguments.pop("unset", None) or ()):
                _unset(fields, name, options)
            command(**arguments, fields=fields)

        parameters: list[inspect.Parameter] = []
        for own in inspect.signature(command).parameters.values():
            derived = (each.parameter(each.path[0] in required, rename) for each in options)
            parameters += derived if own.name == "fields" else [own.replace(kind=own.KEYWORD_ONLY)]
        if unset:
            parameters.append(_keyword("unset", _Unset, None))
        with_options.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        return with_options

    return decorate


def _options_of(
    model: type[BaseModel], skip: Collection[str] = (), outer: tuple[str, ...] = ()
) -> Iterator["FieldOption"]:
    for name, field in model.model_fields.items():
        if name in skip:
            continue
        wording = WORDING.get(f"{model.__name__}.{name}") or WORDING.get(name)
        # A nested model that has a wording gets a flag of its own, which gives it empty.
        if not (inner := nested_model(field)) or wording:
            yield FieldOption((*outer, name), field, wording or Wording())
        if inner:
            yield from _options_of(inner, (), (*outer, name))


def _unset(fields: dict[str, Any], name: str, options: list["FieldOption"]) -> None:
    """The name is that of an option, or of a field, or of a nested model such as `retry`."""
    paths = {
        _plain(part): each.path[: n + 1] for each in options for n, part in enumerate(each.path)
    }
    paths |= {_plain(each.flags[0].partition("/")[0]): each.path for each in options}
    if not (path := paths.get(_plain(name))):
        raise Invalid(f"--unset: there is no option {shown(name)}; write it like --unset end-at")
    for outer in path[:-1]:
        if (fields := fields.setdefault(outer, {})) is None:
            return
    if fields.get(path[-1]) is not None:
        raise Invalid(f"{shown(name)} is both given and unset; keep one")
    fields[path[-1]] = {} if path == ("payload",) else None


def _plain(name: str) -> str:
    return re.sub("[-_]", "", name).lower()


def _keyword(name: str, annotation: Any, default: Any) -> inspect.Parameter:
    kind = inspect.Parameter.KEYWORD_ONLY
    return inspect.Parameter(name, kind, default=default, annotation=annotation)


def _set_at(fields: dict[str, Any], path: tuple[str, ...], value: object) -> None:
    for name in path[:-1]:
        fields = fields.setdefault(name, {})
    fields[path[-1]] = value


@dataclass(frozen=True)
class FieldOption:
    path: tuple[str, ...]
    field: FieldInfo
    wording: Wording

    @property
    def parameter_name(self) -> str:
        return "_".join(("field", *self.path))

    @property
    def flags(self) -> list[str]:
        name = to_snake(self.field.alias or self.path[-1]).replace("_", "-")
        usual = f"--{name}/--no-{name}" if self.kind is bool else f"--{name}"
        return self.wording.flags.split() or [usual]

    @property
    def kind(self) -> Any:
        """One of bool, int, float, list, dict, Any (which is JSON), BaseModel and str."""
        if nested_model(self.field):
            return BaseModel
        kinds = [get_origin(each) or each for each in accepted(self.field)]
        if list in kinds:
            return list
        return kinds[0] if kinds in ([bool], [int], [float], [dict], [Any]) else str

    def parameter(self, required: bool, rename: Callable[[str], str]) -> inspect.Parameter:
        kind, flags = self.kind, [*map(rename, self.flags)]
        typed = _TYPED_AS.get(kind, kind)
        if typed is bool:
            declared = flag(flags[0], self._help(), *flags[1:])
        else:
            declared = option(self._metavar(), self._help(), *flags)
        default = inspect.Parameter.empty if required else None
        return _keyword(self.parameter_name, Annotated[typed | None, declared], default)

    def value(self, typed: Any) -> Any:
        kind = self.kind
        if read := self.wording.read or (read_json if kind is Any else None):
            return read(self.flags[0], typed)
        if kind is BaseModel:
            return {}
        if kind is dict:
            return pairs(self.flags[0], typed, "=")
        if kind is list:
            items = split_words(typed) if self.wording.commas else typed
            return items[0] if len(items) == 1 and str in accepted(self.field) else items
        return typed

    def _choices(self) -> list[str]:
        literals = [each for each in accepted(self.field) if get_origin(each) is Literal]
        return [word for literal in literals for word in get_args(literal)]

    def _metavar(self) -> str:
        usual = "WORD" if self._choices() else _METAVARS[self.kind]
        return self.wording.metavar or usual

    def _help(self) -> str:
        sentences = [self.wording.help or self.field.description or ""]
        if choices := self._choices():
            sentences.append(f"One of: {', '.join(choices)}.")
        if self.kind in (list, dict):
            sentences.append("Repeatable.")
        return " ".join(sentences).strip()


_TYPED_AS: Mapping[Any, Any] = {list: list[str], dict: list[str], Any: str, BaseModel: bool}
_METAVARS = {int: "N", float: "NUMBER", list: "TEXT", dict: "NAME=VALUE", Any: "JSON", str: "TEXT"}
