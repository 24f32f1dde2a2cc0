"""`duetime apply` and `duetime export`"""

import re
from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from duetime.cli.manifest.export import as_file, exported
from duetime.cli.manifest.labels import labels_of_file
from duetime.cli.manifest.plan import Planner, Step, check_outline, locate
from duetime.cli.manifest.references import escape_references
from duetime.cli.manifest.stored import SECTIONS, Stored, read_stored
from duetime.cli.manifest.yaml_file import Manifest, read_yaml
from duetime.cli.options import Text, argument, flag, option, read_text
from duetime.cli.session import Session
from duetime.cli.terminal import note, print_json, progress, say
from duetime.client import Client, DuetimeError, Invalid
from duetime.core.models.base import Reply

_MARKS = {"create": ("+", "green"), "update": ("~", "yellow"), "delete": ("-", "red")}


class Applied(Reply):
    dry_run: bool
    items: list[Step]


def apply(
    ctx: typer.Context,
    source: Annotated[str, argument("FILE|APP")],
    target: Annotated[Text, option("URL|ARN", "Where the app runs.")] = None,
    dry_run: Annotated[bool, flag("--dry-run", "Show the changes, and make none.")] = False,
    prune: Annotated[bool, flag("--prune", "Delete what the file made and now lacks.")] = False,
) -> None:
    """Make actions and schedules match a YAML file, or a duetime.App.

    The whole file is checked before anything changes. ${NAME} is read from the environment. The
    FILE - is standard input.

    $ duetime apply duetime.yaml --dry-run
    $ duetime apply duetime.yaml --prune
    $ duetime apply myapp:app --target http://localhost:8000/duetime
    """
    session, (manifest, labels) = Session.of(ctx), _read(source, target)
    if prune and not labels:
        raise Invalid("--prune must know which file this is; add a top-level name: to it")
    stored = read_stored(session.client)
    steps = Planner(manifest, stored, labels, prune).steps()
    if not dry_run:
        _execute(session.client, manifest, [step for step in steps if step.change != "none"])
    session.show(Applied(dry_run=dry_run, items=steps), _print_steps)
    if prune:
        _warn_if_file_moved(stored, labels, Path(labels[-1]).name)
    if not dry_run and any(step.section == "schedules" and step.change != "none" for step in steps):
        session.warn_if_no_server()


def export(
    ctx: typer.Context,
    with_paths: Annotated[bool, flag("--with-paths", "Treat no URL's path as a secret.")] = False,
) -> None:
    """Print actions and schedules as a file for `duetime apply`.

    Header values, and URLs with a path, query or credentials, become ${NAME:keep} references.
    Jobs, works, tenants, keys and completed schedules are not exported.

    $ duetime export > duetime.yaml
    """
    session = Session.of(ctx)
    sections = exported(read_stored(session.client), with_paths)
    if session.json:
        print_json({"success": True, "data": sections})
    else:
        typer.echo(as_file(sections).encode(), nl=False)
    note("Not exported: pending jobs, works, tenants, keys and completed schedules.")


def _read(source: str, target: str | None) -> tuple[Manifest, list[str]]:
    """The entries of a file or an app, and its labels."""
    if not re.fullmatch(r"[\w.]+:[\w.]+", source) or Path(source).exists():
        if target is not None:
            raise Invalid("--target is for an app, such as myapp:app; a file gives its own targets")
        manifest = read_yaml(source, read_text(source))
        check_outline(manifest)
        return manifest, labels_of_file(manifest)
    if target is None:
        raise Invalid(f"give --target: the URL or the Lambda function's ARN where {source} runs")
    from duetime.cli.apps import load_app

    loaded = load_app(source)
    return Manifest(source, None, escape_references(loaded.as_file(target))), loaded.labels


def _execute(client: Client, manifest: Manifest, steps: list[Step]) -> None:
    with progress("Applying") as update:
        for done, step in enumerate(steps):
            update(f"Applying {step.name} ({done + 1:,} of {len(steps):,})")
            resource = client.actions if step.section == "actions" else client.schedules
            try:
                if step.change == "delete":
                    resource.delete(step.name, if_match=step.etag)
                else:
                    resource.put(step.name, if_match=step.etag, **step.body)
            except DuetimeError as error:
                fault = locate(manifest, step.section, step.name, error).message
                rest = f"{done:,} of {len(steps):,} changes were made; apply again for the rest"
                raise type(error)(f"{fault}\n{rest}", code=error.code, field=error.field) from None


def _print_steps(applied: Applied) -> None:
    for step in applied.items:
        if step.change != "none":
            mark, colour = _MARKS[step.change]
            say(f"{mark} {step.section.removesuffix('s')} {step.name}", colour)
            _print_differences(step)
    counts = Counter[str](step.change for step in applied.items)
    words = {change: f"to {change}" if applied.dry_run else f"{change}d" for change in _MARKS}
    totals = [f"{counts[c]:,} {word}" for c, word in words.items() if counts[c]] or ["No changes"]
    totals += [f"{counts['none']:,} unchanged"] if counts["none"] else []
    say(", ".join(totals) + (" (dry run)" if applied.dry_run else ""))


def _print_differences(step: Step) -> None:
    for each in step.differences:
        if step.change == "update":
            before, after = each.before or "(default)", each.after or "(default)"
            say(f"    {each.field}: {before} -> {after}")
        elif each.field != "managedBy":
            say(f"    {each.field}: {each.after}")


def _warn_if_file_moved(stored: Stored, labels: list[str], file_name: str) -> None:
    """A file that has moved, as between two checkouts, would otherwise prune nothing in silence."""
    owners = {view.managed_by for section in SECTIONS for view in stored[section].values()}
    for owner in sorted(o for o in owners - {*labels} if o and o.endswith(f"/{file_name}")):
        note(
            f"What {owner} made is not pruned. If that is this file or app, give it a name "
            "and apply it once from there."
        )
