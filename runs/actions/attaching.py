"""Files that go with a task. Each is uploaded by itself, and then named by its id."""

import base64
import re
from collections.abc import Sequence
from typing import IO
from uuid import UUID

from django.db import transaction

from projects.models import Project, Role
from projects.people.access import require_role
from projects.people.accounts.models import User
from projects.refusals import Refusal, TooLarge, Unprocessable
from projects.web.limits import MAX_UPLOAD_BYTES
from runs.agents.tools.base import ToolError
from runs.agents.tools.files.images import image_type, show_image
from runs.agents.tools.files.text import Text
from runs.models import Attachment

MAX_ATTACHMENTS = 10
MAX_TEXT_BYTES = 2 * 1024 * 1024
MAX_UNSENT = 30
"""Of one person in one project. The oldest makes way."""
MAX_NAME_CHARACTERS = 120
LIMITS = (
    f"Up to {MAX_ATTACHMENTS} files: images of {MAX_UPLOAD_BYTES >> 20} MiB, "
    f"text of {MAX_TEXT_BYTES >> 20} MiB."
)


def upload_attachment(user: User, project: Project, name: str, file: IO[bytes]) -> Attachment:
    require_role(user, project, Role.CONTRIBUTOR)
    name, content = _plain_name(name), file.read(MAX_UPLOAD_BYTES + 1)
    media_type, for_models = _read(name, content)
    with transaction.atomic():
        unsent = project.attachments.unsent().filter(created_by=user).reverse()
        surplus = list(unsent.values_list("pk", flat=True)[MAX_UNSENT - 1 :])
        project.attachments.filter(pk__in=surplus).only("pk").delete()
        return project.attachments.create(
            name=name,
            media_type=media_type,
            size=len(content),
            content=content,
            for_models=for_models,
            created_by=user,
        )


def chosen_attachments(user: User, project: Project, ids: Sequence[UUID]) -> list[Attachment]:
    if not ids:
        return []
    require_few_enough(len({*ids}))
    usable = project.attachments.accessible_to(user).kept().without_content()
    found = list(usable.filter(pk__in=ids))
    if missing := {*ids} - {each.pk for each in found}:
        message = f"There is no attachment {min(missing)}, or not any more. Attach the file again."
        raise Unprocessable("unknown_attachment", message, field="attachments")
    return found


def require_few_enough(count: int) -> None:
    if count > MAX_ATTACHMENTS:
        message = f"A task can have {MAX_ATTACHMENTS} attachments at most."
        raise Refusal("too_many_attachments", message, field="attachments")


def _plain_name(name: str) -> str:
    """Without folders, or anything that could break out of a header or a prompt's fence."""
    last = re.split(r"[/\\]", name)[-1]
    plain = "".join(each if each.isprintable() and each not in '"<>' else " " for each in last)
    return " ".join(plain.split())[-MAX_NAME_CHARACTERS:] or "file"


def _read(name: str, content: bytes) -> tuple[str, str]:
    """Its media type, and what a model is given of it."""
    if not content:
        raise _unusable(f"{name} is empty.")
    if len(content) > MAX_UPLOAD_BYTES:
        raise TooLarge(f"{name} is too large. {LIMITS}")
    if media_type := image_type(content):
        try:
            picture = show_image(name, content).picture
        except ToolError as error:
            raise _unusable(str(error)) from None
        assert picture is not None
        encoded = base64.b64encode(picture.data).decode()
        return media_type, f"data:{picture.media_type};base64,{encoded}"
    text = None if content.startswith(b"%PDF-") else Text.of(content)
    if text is None:
        raise _unusable(
            f"Agents cannot read {name}. Attach text, or a PNG, JPEG, GIF or WebP image."
        )
    if len(content) > MAX_TEXT_BYTES:
        raise TooLarge(f"{name} is too large. {LIMITS}")
    return Attachment.TEXT, text.plain


def _unusable(message: str) -> Refusal:
    return Unprocessable("attachment_unusable", message)
