"""Builds a command from a function, or a group from a Typer, with the shared options and help."""

from typing import Any

import typer
from typer.core import TyperCommand, TyperGroup

_EXAMPLES = "\n\n\b\nExamples:\n"  # The mark \b keeps a paragraph's lines as they are.


class Command(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        refuse_repeated_options(self, ctx, args)
        return super().parse_args(ctx, args)

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        """Removes the braces that Typer puts around an argument, since newcomers type them."""
        return [
            piece.replace("{", "").replace("}", "") for piece in super().collect_usage_pieces(ctx)
        ]


class Group(TyperGroup):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        refuse_repeated_options(self, ctx, args)
        return super().parse_args(ctx, args)

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        if args[0] not in self.commands and not ctx.resilient_parsing:
            ctx.fail(f"No such command {args[0]!r}. Use one of: {', '.join(self.commands)}.")
        return super().resolve_command(ctx, args)


def refuse_repeated_options(command: Any, ctx: Any, args: list[str]) -> None:
    """Typer would keep the last value of an option that is given twice, and drop the first."""
    if ctx.resilient_parsing:
        return
    _, _, given = command.make_parser(ctx).parse_args([*args])
    for option in dict.fromkeys(given):
        # A repeated flag is harmless, unless it has an opposite such as --enabled/--paused.
        harmless = option.multiple or (getattr(option, "is_flag", 0) and not option.secondary_opts)
        if given.count(option) > 1 and not harmless:
            names = "/".join([option.opts[0], *option.secondary_opts[:1]])
            ctx.fail(f"{names} is given twice; keep one")


def build_command(source: Any, name: str, summary: str = "") -> Any:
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


def add_options_and_examples(command: Any, shared: list[Any]) -> None:
    """A docstring's examples are its last paragraph, whose lines start with `$`."""
    command.params += shared
    command.help = command.help.replace("\n\n$ ", f"{_EXAMPLES}$ ")
    for each in getattr(command, "commands", {}).values():
        add_options_and_examples(each, shared)
