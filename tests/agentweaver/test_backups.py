import io
import json
import os
import posixpath
import shutil
import sqlite3
import tarfile
from contextlib import closing
from dataclasses import replace

import pytest
from django.core.management import call_command
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder

from agentweaver import schema
from agentweaver.backups import archive, database
from projects.actions import create_project
from projects.models import Project
from projects.refusals import Refusal
from projects.repository.git import Repository
from runs.actions import carry_on, follow_up_run, start_run
from runs.models import Run
from tests.support.attachments import attached, png
from tests.support.model_server import call
from tests.support.repositories import Checkout
from tests.support.runs import review, work, write

pytestmark = [pytest.mark.postgresql, pytest.mark.slow, pytest.mark.django_db(transaction=True)]

on_sqlite = pytest.mark.skipif(connection.vendor != "sqlite", reason="Only SQLite is copied.")


class Site:
    """Backs up the tests' own database, loses it, and restores it, all in this process."""

    def __init__(self, agentweaver, settings, folder):
        self.agentweaver, self.settings, self.folder = agentweaver, settings, folder
        self.file = folder / "saved.tar.gz"

    def back_up(self):
        outcome = self.agentweaver("backup", self.file)
        assert outcome.status == 0, outcome.output
        return outcome.output

    def lose(self, *, files=True):
        if files:
            shutil.rmtree(self.settings.AGENTWEAVER_HOME)
        self.settings.AGENTWEAVER_HOME = self.folder / "new-home"
        self.settings.AGENTWEAVER_HOME.mkdir()
        empty_the_database()

    def restore(self, *options, status=0):
        outcome = self.agentweaver("restore", self.file, *options)
        assert outcome.status == status, outcome.output
        return outcome.output


def empty_the_database():
    if connection.vendor == "sqlite":
        with closing(sqlite3.connect(":memory:")) as nothing:
            nothing.execute("VACUUM")
            nothing.backup(connection.connection)
    else:
        connection.cursor().execute("DROP SCHEMA public CASCADE; CREATE SCHEMA public")


@pytest.fixture
def site(agentweaver, settings, tmp_path, monkeypatch):
    monkeypatch.setattr("agentweaver.cli.backups.start_django", lambda migrate: None)
    with database.snapshot(tmp_path / "as-it-was"):
        pass
    yield Site(agentweaver, settings, tmp_path)
    empty_the_database()
    database.load(tmp_path / "as-it-was")


def fresh(run):
    return Run.objects.get(pk=run.pk)


def test_a_repository_of_ours_moves_with_the_data_directory(site, owner, model):
    project = create_project(owner, name="Blank", origin="blank")
    (project.path / "notes.lock").write_text("Uncommitted\n")
    (project.path / "link").symlink_to("/nowhere")
    os.mkfifo(project.path / "pipe")
    model.script(write("hello.txt", "Hello\n"))
    run = work(start_run(owner, project, "Add a greeting", ""))
    site.back_up()
    site.lose()

    site.restore()

    run = review(owner, fresh(run))
    checkout = Checkout(run.project.path)
    assert run.status == "merged"
    assert checkout.path.is_relative_to(site.folder / "new-home")
    assert (checkout.read("hello.txt"), checkout.read("notes.lock")) == ("Hello\n", "Uncommitted\n")
    assert str((checkout.path / "link").readlink()) == "/nowhere"
    assert site.file.stat().st_mode & 0o777 == 0o600


def test_declined_work_that_was_moved_out_of_the_repository_is_restored(site, start, owner, model):
    model.script(call("run_command", command="seq 300000 > numbers.txt"))
    run = review(owner, work(start()), "declined")
    site.back_up()
    site.lose()

    site.restore()

    again = review(owner, work(follow_up_run(owner, fresh(run), "Keep it after all")))
    assert Checkout(again.project.path).read("numbers.txt").endswith("\n300000\n")


def test_work_that_is_newer_than_the_backup_keeps_a_branch(site, in_review, owner, model, checkout):
    site.back_up()
    model.script(write("hello.txt", "Later\n"))
    later = review(owner, in_review, "request-changes", feedback="Again").head_commit
    site.lose()

    branch = f"{in_review.worktree_branch}-{later[:8]}"
    assert branch in site.restore()

    assert checkout.git("rev-parse", branch) == later
    model.script(write("more.txt", "More\n"))
    run = review(owner, fresh(in_review), "request-changes", feedback="Add more")
    assert review(owner, run).status == "merged"
    assert (checkout.read("hello.txt"), checkout.read("more.txt")) == ("Hello\n", "More\n")


def test_a_lost_repository_is_rebuilt_on_request_with_a_merge_that_no_ref_held(
    site, in_review, owner, checkout
):
    checkout.write({"hello.txt": "In the way\n"})
    assert review(owner, in_review).pending_request().kind == "landing_blocked"
    built = in_review.steps.last().journal.get(key__endswith="merge:1").value
    site.back_up()
    site.lose()
    checkout.path.rename(site.folder / "gone")

    assert "--rebuild" in site.restore(status=1)
    assert "was rebuilt" in site.restore("--rebuild")

    run = fresh(in_review)
    assert Repository(run.project.path).resolve(json.loads(built)["merge"]["commit"])
    carry_on(owner, run, run.pending_request().pk)
    assert work(run).status == "merged"
    assert Checkout(run.project.path).read("hello.txt") == "Hello\n"


@pytest.mark.parametrize("folder", ["", "services/api"])
def test_a_settings_file_that_has_changed_since_is_left(site, project, checkout, folder):
    Project.objects.update(folder=folder)
    path = posixpath.join(folder, ".agentweaver/settings.yml")
    checkout.write({path: "checks: [old]\n"})
    site.back_up()
    checkout.write({path: "checks: [new]\n"})
    site.lose()

    assert "settings.yml differs" in site.restore()
    assert checkout.read(path) == "checks: [new]\n"


def test_a_repository_that_is_out_of_reach_is_named_and_spoils_nothing_else(site, project):
    Project.objects.update(working_directory=str(site.folder / "gone"))

    assert "none of it was saved" in site.back_up()
    site.lose()
    assert "was missing at the backup" in site.restore()
    assert Project.objects.get().name == "Notes"


def test_nothing_that_exists_is_replaced(site, in_review, agentweaver):
    site.back_up()

    assert "exists already" in agentweaver("backup", site.file).output
    assert "installation here already" in site.restore(status=1)
    site.lose(files=False)
    assert "still has worktrees" in site.restore(status=1)
    assert "database is empty" in agentweaver("backup", site.folder).output


def test_a_backup_that_does_not_fit_is_refused_before_anything_is_written(
    site, project, monkeypatch, settings
):
    site.back_up()
    site.lose()
    whole = site.file.read_bytes()
    manifest = archive.unpack(site.file, contents := site.folder / "contents")

    for damaged in (b"", b"Some text", whole[: len(whole) // 2], whole[:-8] + bytes(8)):
        site.file.write_bytes(damaged)
        assert "not a usable backup" in site.restore(status=1)
    for change, reason in [
        ({"migrations": ["runs.0999_future"]}, "newer Agentweaver"),
        ({"database": "Another"}, "cannot go into"),
    ]:
        archive.pack(contents, manifest.model_copy(update=change), site.file)
        assert reason in site.restore(status=1)
    site.file.write_bytes(whole)
    assert "No adopted repository" in site.restore("--moved", "/a=/b", status=1)
    monkeypatch.setenv("AGENTWEAVER_SECRET_KEY", "another")
    settings.SECRET_KEY = "another"
    assert "not the backup's key" in site.restore(status=1)

    assert connection.introspection.table_names() == []
    assert {path.name for path in settings.AGENTWEAVER_HOME.iterdir()} <= {"migrate.lock"}


@pytest.mark.parametrize("name", ["../stray", "link/stray"])
def test_an_archive_writes_only_inside_its_folder(tmp_path, name):
    link = tarfile.TarInfo("link")
    link.type, link.linkname = tarfile.SYMTYPE, str(tmp_path)
    with tarfile.open(tmp_path / "odd.tar.gz", "w:gz") as odd:
        odd.addfile(link)
        odd.addfile(tarfile.TarInfo(name), io.BytesIO())

    with pytest.raises(Refusal, match="does not belong"):
        archive.unpack(tmp_path / "odd.tar.gz", tmp_path / "contents")
    assert not (tmp_path / "stray").exists()


def test_a_snapshot_holds_up_no_writer_and_does_not_see_it(project, tmp_path):
    with database.snapshot(tmp_path / "copy"):
        with closing(connection.copy()) as other:
            other.cursor().execute("UPDATE projects_project SET name = 'Renamed'")
        assert Project.objects.get().name == "Notes"
    assert Project.objects.get().name == "Renamed"


def test_a_database_from_a_newer_version_is_refused(site):
    MigrationRecorder(connection).record_applied("runs", "0999_future")

    with pytest.raises(Refusal, match=r"newer Agentweaver.*runs\.0999_future"):
        schema.migrate()


@on_sqlite
def test_sqlite_is_copied_before_it_is_migrated_or_else_not_migrated(site, project, home):
    assert schema.migrate() is None
    call_command("migrate", "sessions", "zero", verbosity=0)
    assert "never migrates" in site.agentweaver("backup", site.file).output
    (home / "backups").touch()
    with pytest.raises(Refusal, match="was not migrated"):
        schema.migrate()
    (home / "backups").unlink()

    with closing(sqlite3.connect(schema.migrate())) as copy:
        assert copy.execute("SELECT name FROM projects_project").fetchall() == [("Notes",)]
        assert not copy.execute("SELECT 1 FROM django_migrations WHERE app = 'sessions'").fetchall()
    assert "django_session" in connection.introspection.table_names()


@on_sqlite
def test_a_move_to_postgresql_asks_for_its_target(agentweaver, monkeypatch):
    monkeypatch.setattr("agentweaver.cli.backups.start_django", lambda migrate: None)

    outcome = agentweaver("move-to-postgresql")

    assert outcome.status == 1
    assert "Set AGENTWEAVER_DATABASE_URL to the postgres:// URL" in outcome.output


def test_what_a_run_was_given_outlasts_a_restore(site, site_admin, model):
    project = create_project(site_admin, name="Blank", origin="blank")
    (project.path / "mine.txt").write_text("Mine\n")
    given = replace(attached(site_admin, project, {"shot.png": png()}), uncommitted=True)
    model.script(write("mine.txt", "Better\n"))
    run = work(start_run(site_admin, project, "Improve it", given=given))
    site.back_up()
    site.lose()

    site.restore()

    assert bytes(fresh(run).attachments.get().content) == png()
    assert review(site_admin, fresh(run)).status == "merged"
