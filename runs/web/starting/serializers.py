"""What the routes that start a run have in common."""

from collections.abc import Mapping
from typing import Any

from rest_framework import serializers

from projects.base.yaml.problems import nearest
from runs.actions.starting import Given
from runs.web.api.serializers import OptionalText

MAX_NAMED_FIELDS = 20
# The two routes name the same things differently, and other programs have their own words.
_SYNONYMS = (
    ("task", "goal", "prompt"),
    ("workflow_id", "workflow_override_id", "workflow"),
    ("model", "modelId", "model_id"),
    ("branch", "base", "base_branch", "target_branch", "originating_branch", "ref"),
    ("attachments", "files", "images"),
)


class AttachingSerializer(serializers.Serializer[Any]):
    attachments = serializers.ListField(
        child=serializers.UUIDField(), default=list, help_text="The ids of uploaded files."
    )


class GivenSerializer(AttachingSerializer):
    branch = OptionalText(default="", help_text="Start from this branch, and land on it.")
    uncommitted = serializers.BooleanField(
        default=False, help_text="Begin with the checkout's uncommitted work. For owners."
    )


class StartSerializer(GivenSerializer):
    task = serializers.CharField()
    workflow_id = OptionalText(default="")
    model = serializers.CharField(default="", allow_blank=True, max_length=200)
    inputs = serializers.DictField(default=dict, allow_null=True)


def given_in(body: Mapping[str, Any]) -> Given:
    return Given(body["branch"], body["uncommitted"], body["attachments"])


def unknown_fields(shape: type[serializers.Serializer[Any]], sent: Any) -> list[str]:
    """A warning for each field that had no effect."""
    known = list(shape().fields)
    unknown = [name for name in sent if name not in known]
    warnings = [_about(name, known) for name in unknown[:MAX_NAMED_FIELDS]]
    if more := unknown[MAX_NAMED_FIELDS:]:
        warnings.append(f"{len(more)} more fields are not known either.")
    return warnings


def _about(name: str, known: list[str]) -> str:
    same = (each for group in _SYNONYMS if name in group for each in group if each in known)
    meant = next(same, "") or nearest(name, known)
    hint = f' Did you mean "{meant}"?' if meant else ""
    return f'The field "{name[:100]}" is not known, and was ignored.{hint}'
