from projects.models import Role
from projects.people.access import require_role
from projects.people.accounts.models import User
from runs.models import Run
from runs.web.diff.models import ViewedFile


def mark_viewed(user: User, run: Run, fingerprint: str, *, is_viewed: bool) -> None:
    """A mark is the person's own note, so a viewer may make one too."""
    require_role(user, run.project, Role.VIEWER)
    if is_viewed:
        ViewedFile.objects.get_or_create(run=run, user=user, fingerprint=fingerprint)
    else:
        ViewedFile.objects.of(user, run).filter(fingerprint=fingerprint).delete()
