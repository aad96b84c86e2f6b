from projects.base.secrets.masking import mask
from projects.base.secrets.stored import known_secrets
from projects.models import Project
from projects.people.accounts.models import User
from projects.people.audit.models import MAX_TEXT, AuditEntry


def record(
    actor: object, action: str, project: Project | None, target: object = "", /, **details: object
) -> None:
    """Add a line to the audit log. Call it inside the transaction of the change itself.

    ``actor`` is a user, or else is kept by its name, as an agent is. ``action`` is
    ``noun.past_tense``. Pass no secret: masking the known ones is only the last defence.
    """
    secrets = known_secrets()

    def text(value: object) -> str:
        masked = mask(_in_words(value), secrets).replace("\0", "\ufffd")
        storable = masked.encode(errors="replace").decode()
        return storable if len(storable) <= MAX_TEXT else storable[: MAX_TEXT - 1] + "…"

    AuditEntry.objects.create(
        actor=actor if isinstance(actor, User) else None,
        actor_name=text(actor),
        project=project,
        project_name=project.name if project else "",
        action=action,
        target=text(target),
        details={name: words for name, value in details.items() if (words := text(value))},
    )


def _in_words(value: object) -> str:
    match value:
        case None:
            return ""
        case bool():
            return "yes" if value else "no"
        case list() | tuple():
            return ", ".join(map(_in_words, value))
    return str(value)
