from pathlib import Path
from typing import Annotated

import typer

from workflows.reference import reference_files


def write(folder: Annotated[Path, typer.Argument(exists=True, file_okay=False)]) -> None:
    """Write the grammar's reference page and its JSON Schema into a folder."""
    for name, text in reference_files().items():
        (folder / name).write_text(text, encoding="utf-8")
        typer.echo(folder / name)


typer.run(write)
