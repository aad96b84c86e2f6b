from typing import Any

from django.db import migrations

WORDS = {"Memory": ("content",), "Decision": ("title", "content", "rationale")}


def name_editors(apps: Any, schema_editor: Any) -> None:
    """An edit used to leave the first author's name on the editor's words."""
    members = set(apps.get_model("squads", "Member").objects.values_list("project", "name"))
    for model, fields in WORDS.items():
        for record in apps.get_model("memory", model).objects.iterator():
            origin = {name: getattr(record, name) for name in ("provenance", "author", "run_id")}
            known: dict[tuple[str, ...], dict[str, Any]] = {}
            for revision in record.revisions.order_by("number"):
                if revision.number > 1 and record.trust != "legacy":
                    is_agent = (record.project_id, revision.author) in members
                    provenance = "run" if is_agent else "human"
                    origin = {"provenance": provenance, "author": revision.author, "run_id": None}
                words = tuple(revision.snapshot[name] for name in fields)
                revision.origin = origin = known.setdefault(words, origin)
                revision.save(update_fields=["origin"])
            type(record).objects.filter(pk=record.pk).update(**origin)


class Migration(migrations.Migration):
    dependencies = [("memory", "0002_revision_origin"), ("squads", "0001_initial")]

    operations = [migrations.RunPython(name_editors, migrations.RunPython.noop)]
