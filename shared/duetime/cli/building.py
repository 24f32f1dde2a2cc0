"""From a function, or a Typer of them, to a command with the shared options and a tidy help."""

from typing import Any

import typer
from typer.core import TyperCommand, TyperGroup

_EXAMPLES = "\n\n\b\nExamples:\n"  # The mark \b keeps a paragraph's lines as they are.


class Command(TyperCommand):
    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        """Typer puts braces around an argument, and newcomers type them."""
        return [
            piece.replace("{", "").replace("}", "") for piece in super().collect_usage_pieces(ctx)
        ]


class Group(TyperGroup):
    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        if args[0] not in self.commands and not ctx.resilient_parsing:
            ctx.fail(f"No such command {args[0]!r}. Use one of: {', '.join(self.commands)}.")
        return super().resolve_command(ctx, args)


def built(source: Any, name: str, summary: str = "") -> Any:
    holder = typer.Typer(rich_markup_mode=None)
    if isinstance(source, typer.Typer):
        for each in source.registered_commands:
            each.cls = Command
        example = str(source.registered_commands[0].callback.__doc__).rpartition("\n\n")[2]
        help = f"    {summary}\n\n{example}"
        holder.add_typer(source, name=name, cls=Group, help=help, no_args_is_help=True)
    else:
        free_flags = {"ignore_unknown_options": name == "run"}
        holder.command(name, cls=Command, context_settings=free_flags)(source)
    return typer.main.get_group(holder).commands[name]


def finish(command: Any, shared: list[Any]) -> None:
    """A docstring's examples are its last paragraph, whose lines start with `$`."""
    command.params += shared
    command.help = command.help.replace("\n\n$ ", f"{_EXAMPLES}$ ")
    for each in getattr(command, "commands", {}).values():
        finish(each, shared)
