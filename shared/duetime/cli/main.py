"""The entry point."""

from pathlib import Path

import typer

app = typer.Typer(no_args_is_help=True)


@app.callback()
def root() -> None:
    """Duetime calls your endpoint at the right time."""


@app.command()
def serve(path: Path = Path(), host: str = "127.0.0.1", port: int = 5314) -> None:
    """Run the API and the dispatcher."""
    from duetime.cli.serve import serve

    serve(path, host, port, {})


def main() -> None:
    app()
