"""Every write to a draft. Its file is written by ``workflows.library.actions.save_workflow``."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import F

from projects.base.yaml import CannotEdit, Source, retyped
from projects.base.yaml.reading import MAX_DOCUMENT_CHARACTERS
from projects.models import Project, Role
from projects.people.access import require_role
from projects.people.accounts.models import User
from projects.refusals import Conflict, Refusal, Unprocessable
from workflows.editor.merging import merged
from workflows.editor.models import Draft
from workflows.editor.saving import text_to_save
from workflows.editor.starter import starter_text
from workflows.library.actions import save_workflow
from workflows.library.entries import Entry, built_in_templates, built_in_workflows, find_file

MAX_DRAFTS = 50
MAX_VERSIONS = 100
# The text that the library holds of such a file is not what the file holds.
UNFAITHFUL = {"not_utf8", "too_large", "unreadable_file", "too_many_files"}


@transaction.atomic
def open_draft(
    user: User, project: Project, *, text: str | None = None, workflow_id: str = ""
) -> Draft:
    """The person's draft of a project workflow or, with no id, of a new one. No file is written.

    With both, ``text`` becomes an edit of that workflow, which Undo takes back. A built-in has no
    file to edit, so ``text`` then starts a new workflow.
    """
    require_role(user, project, Role.CONTRIBUTOR)
    # One at a time, so that a double click opens one draft.
    project.lock()
    if file := find_file(project, workflow_id) if workflow_id else None:
        draft = _open_file(user, project, file)
        if text is not None:
            _record(draft, retyped(draft.text, text))
        return draft
    built_ins = (*built_in_workflows(), *built_in_templates())
    if workflow_id and workflow_id not in {entry.id for entry in built_ins}:
        raise Refusal("workflow_not_found", f"This project has no workflow {workflow_id!r}.")
    if workflow_id and text is None:
        raise Conflict("workflow_built_in", f"{workflow_id} is built in. Duplicate it to edit it.")
    if text is None:
        text = starter_text(project)
    untouched = user.drafts.filter(project=project, workflow_id="", revision=1, text=text)
    return untouched.first() or _create(user, project, text)


@contextmanager
def editing(user: User, draft: Draft, revision: int) -> Iterator[Source]:
    """Operations on the source become one step of the draft's history, or none if one fails."""
    with transaction.atomic():
        _lock(user, draft, revision)
    # A long file takes a while to edit, and SQLite has one write lock for everybody.
    try:
        yield (source := Source(draft.text))
    except CannotEdit as error:
        raise Unprocessable("cannot_edit", str(error)) from error
    with transaction.atomic():
        _lock(user, draft, revision)
        _record(draft, source.text)


@transaction.atomic
def retype(user: User, draft: Draft, revision: int, text: str) -> None:
    _lock(user, draft, revision)
    _record(draft, retyped(draft.text, text))


@transaction.atomic
def travel(user: User, draft: Draft, revision: int, steps: int) -> None:
    """Undo with -1, redo with 1."""
    _lock(user, draft, revision)
    if version := draft.versions.filter(number=draft.position + steps).first():
        draft.position, draft.text, draft.revision = version.number, version.text, revision + 1
        draft.save()


@transaction.atomic
def revert(user: User, draft: Draft, revision: int) -> None:
    """Return to the file as it is now, or to a new draft's first text. Undo takes this back."""
    _lock(user, draft, revision)
    if file := find_file(draft.project, draft.workflow_id) if draft.workflow_id else None:
        _follow(draft, file)
    else:
        _record(draft, draft.saved_text)


@transaction.atomic
def merge_file(user: User, draft: Draft, revision: int) -> None:
    """Bring into the draft what has changed in its file since it was opened."""
    _lock(user, draft, revision)
    file = find_file(draft.project, draft.workflow_id)
    text = merged(draft.saved_text, draft.text, _text_of(file)) if file else None
    if file is None or text is None:
        raise Conflict("cannot_merge", "The file and the draft change the same lines.")
    draft.saved_text, draft.saved_digest = _text_of(file), file.digest
    _record(draft, text)
    draft.save()


@transaction.atomic
def save_draft(user: User, draft: Draft, revision: int, digest: str) -> Entry:
    """Write the draft over the file with this digest, which is the one that the person was shown.

    If that is not the file that the draft came from, its text stays one Undo away.
    """
    _lock(user, draft, revision)
    text, workflow_id = text_to_save(draft), draft.loaded.declared_id
    replaced = find_file(draft.project, workflow_id)
    if replaced and replaced.digest != draft.saved_digest:
        _record(draft, _text_of(replaced))
    _record(draft, text)
    others = user.drafts.filter(project=draft.project, workflow_id=workflow_id).exclude(pk=draft.pk)
    if workflow_id:
        others.filter(text=F("saved_text")).delete()
        others.update(workflow_id="", saved_digest="")
    entry = save_workflow(user, draft.project, workflow_id, text, expected_digest=digest)
    draft.workflow_id, draft.saved_text, draft.saved_digest = workflow_id, text, entry.digest
    draft.save()
    return entry


@transaction.atomic
def discard(user: User, draft: Draft) -> None:
    _lock(user, draft)
    draft.delete()


def _open_file(user: User, project: Project, file: Entry) -> Draft:
    draft = user.drafts.select_for_update().filter(project=project, workflow_id=file.id).first()
    if draft is None:
        return _create(user, project, _text_of(file), file)
    if not draft.is_edited:
        _follow(draft, file)
    return draft


def _create(user: User, project: Project, text: str, file: Entry | None = None) -> Draft:
    drafts = user.drafts.filter(project=project)
    if drafts.count() >= MAX_DRAFTS:
        drafts.filter(text=F("saved_text")).exclude(workflow_id="").delete()
    if drafts.count() >= MAX_DRAFTS:
        message = f"You have {MAX_DRAFTS} unsaved drafts in this project. Save or discard one."
        raise Conflict("too_many_drafts", message)
    _require_storable(text)
    workflow_id, digest = (file.id, file.digest) if file else ("", "")
    draft = drafts.create(
        user=user,
        project=project,
        workflow_id=workflow_id,
        text=text,
        saved_text=text,
        saved_digest=digest,
        revision=1,
    )
    draft.versions.create(number=0, text=text, parses=draft.loaded.sketch is not None)
    return draft


def _follow(draft: Draft, file: Entry) -> None:
    draft.saved_text, draft.saved_digest = _text_of(file), file.digest
    _record(draft, draft.saved_text)
    draft.save()


def _text_of(file: Entry) -> str:
    for error in file.loaded.errors:
        if error.code in UNFAITHFUL or "\0" in file.text:
            message = f"The editor cannot open {file.source}. {error.message} {error.remedy}"
            raise Unprocessable("cannot_open", message)
    return file.file_text


def _record(draft: Draft, text: str) -> None:
    """Make this the draft's text, as a new step of its history, unless it already is."""
    if text == draft.text:
        return
    _require_storable(text)
    draft.text, draft.position, draft.revision = text, draft.position + 1, draft.revision + 1
    draft.save()
    draft.versions.exclude(
        number__range=(draft.position - MAX_VERSIONS, draft.position - 1)
    ).delete()
    draft.versions.create(number=draft.position, text=text, parses=draft.loaded.sketch is not None)


def _require_storable(text: str) -> None:
    if len(text) > MAX_DOCUMENT_CHARACTERS:
        message = (
            f"A workflow has at most {MAX_DOCUMENT_CHARACTERS:,} characters. Shorten the text."
        )
        raise Unprocessable("too_large", message)
    if "\0" in text:
        raise Unprocessable("invalid_character", "A workflow cannot hold a NUL character.")


def _lock(user: User, draft: Draft, revision: int | None = None) -> None:
    """Check that the draft is this person's, and bring it up to date for the transaction."""
    require_role(user, draft.project, Role.CONTRIBUTOR)
    if draft.user_id != user.pk:
        raise PermissionDenied("This draft belongs to someone else.")
    try:
        draft.refresh_from_db(from_queryset=Draft.objects.select_for_update())
    except Draft.DoesNotExist as error:
        raise Refusal("draft_discarded", "This draft was discarded in another tab.") from error
    if revision not in (None, draft.revision):
        message = "The draft changed in another tab, and is now shown as it stands. Try again."
        raise Conflict("draft_changed", message)
