"""For an installation's own process: ``python -m tests.support.every_table fill`` or ``show``."""

import json
import sys
from decimal import Decimal

from django.apps import apps

from agentweaver.cli.bootstrap import start_django

AWKWARD = "tab\t line\n\r back\\slash \\N \\. 'é' \"🧵\""


def fill():
    """A row in each table, and the values that a careless copy would change."""
    from django.contrib.auth.models import Permission
    from django.contrib.contenttypes.models import ContentType

    from projects.models import Project
    from projects.people.accounts.actions import ensure_first_owner
    from tests.support.rows import make_row

    owner = ensure_first_owner()
    for model in apps.get_models():
        if not model._meta.proxy and not model._default_manager.exists():
            project = Project.objects.create(name=AWKWARD, working_directory=model._meta.label)
            make_row(model, project, "word")
    for label, values in {
        "runs.JournalEntry": {"value": json.dumps(f"before\0after {AWKWARD}")},
        "runs.Event": {"payload": {"text": AWKWARD, "numbers": [2**62, 0.1, None]}},
        "providers.ModelCall": {"cost": Decimal("0.00000001"), "input_tokens": 2**40},
        "memory.Memory": {"content": "The parsers are generated"},
    }.items():
        assert apps.get_model(label).objects.update(**values)
    for model in apps.get_models():
        for field in model._meta.concrete_fields:
            if field.get_internal_type() == "BinaryField":
                model._default_manager.update(**{field.name: bytes(range(256))})
    removed = ContentType.objects.create(app_label="removed", model="since")
    owner.user_permissions.add(Permission.objects.create(content_type=removed, codename="see"))
    type(owner).objects.create(pk=500, username="gone").delete()


def show():
    """Every row as Django reads it, whether a search finds, and the id that the next user gets."""
    from django.db import transaction

    from memory.search.index import holding
    from projects.people.accounts.models import User

    rows = {
        model._meta.label: list(model._base_manager.order_by("pk").values())
        for model in apps.get_models(include_auto_created=True)
    }
    found = apps.get_model("memory.Memory").objects.filter(holding(["parser"])).exists()
    with transaction.atomic():
        next_id = User.objects.create(username="next").pk
        transaction.set_rollback(True)
    json.dump({"rows": rows, "found": found, "next_id": next_id}, sys.stdout, default=repr)


if __name__ == "__main__":
    start_django()
    {"fill": fill, "show": show}[sys.argv[1]]()
