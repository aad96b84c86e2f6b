"""A copy of the database is nobody's work, so it need not stand in the way of a landing."""

from collections.abc import Collection

from memory.mirror.exporting import COLLECTION, render
from projects.git import Repository
from projects.mirror import writing
from projects.models import Project


def give_way(project: Project, paths: Collection[str]) -> bool:
    """Put our own files among ``paths`` back as they are committed. Says whether any changed.

    The mirror does the writing, so a file that someone has edited is left alone here too.
    """
    rows = project.mirrored_files.filter(collection=COLLECTION, path__in=paths)
    before = dict(rows.values_list("path", "digest"))
    if not before:
        return False
    git = Repository(project.path).git
    files = {path: text for path, text in render(project).items() if path not in paths}
    for path in before:
        committed = git.run("cat-file", "blob", f"HEAD:{path}", accept=(0, 128))
        if committed.returncode == 0:
            files[path] = committed.stdout.decode(errors="replace")
    writing.refresh(project, COLLECTION, lambda _: files)
    return dict(rows.values_list("path", "digest")) != before
