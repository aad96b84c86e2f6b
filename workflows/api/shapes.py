"""The shapes of ``representation``. Those of nodes and triggers come from the grammar."""

from collections.abc import Mapping
from typing import Any

from rest_framework import serializers

from projects.web.rest.fields import Texts, described
from workflows.api.serializers import LinkSerializer, ProblemSerializer
from workflows.language import grammar, trigger_grammar
from workflows.language.fields import Field, Kind


def _field(field: Field, **options: Any) -> serializers.Field[Any, Any, Any, Any]:
    options = {"required": field.required, "help_text": field.help, **options}
    match field.kind:
        case Kind.BOOLEAN | Kind.SWITCH:
            return serializers.BooleanField(**options)
        case Kind.INTEGER:
            return serializers.IntegerField(**options)
        case Kind.CHOICE:
            return serializers.ChoiceField(field.choices, **options)
        case Kind.VERDICTS | Kind.PATHS | Kind.NAMES | Kind.GLOBS:
            return Texts(**options)
        case Kind.LIST | Kind.RECORDS:
            return serializers.ListField(child=serializers.DictField(), **options)
        case Kind.MAPPING | Kind.DATA:
            return serializers.DictField(**options)
    return serializers.CharField(**options)


def _fields(fields: Mapping[str, Field], **options: Any) -> dict[str, Any]:
    return {name: _field(field, **options) for name, field in fields.items()}


class WorkflowNodeSerializer(serializers.Serializer[Any]):
    """A field that is at its default is left out."""

    def get_fields(self) -> dict[str, Any]:
        types = sorted({each.api_name for each in grammar.NODE_TYPES.values()})
        return {**_fields(grammar.NODE_FIELDS), "type": serializers.ChoiceField(types)}


class WorkflowEdgeSerializer(LinkSerializer):
    when = serializers.CharField(allow_null=True)


class PredicateSerializer(serializers.Serializer[Any]):
    """It has exactly one key."""

    def get_fields(self) -> dict[str, Any]:
        return {
            "or": PredicateSerializer(many=True, required=False),
            "not": PredicateSerializer(required=False),
            **{name: shape(required=False) for name, shape in _PREDICATES.items()},
        }


def _predicate(kind: trigger_grammar.PredicateType) -> type[serializers.Serializer[Any]]:
    fields = {name.replace("match_mode", "matchMode"): f for name, f in kind.fields.items()}
    name = f"{kind.name.title().replace('_', '')}Predicate"
    return type(name, (serializers.Serializer,), _fields(fields))


_PREDICATES = {kind.api_name: _predicate(kind) for kind in trigger_grammar.PREDICATE_TYPES.values()}
_DAY_OF_MONTH = {"type": ["integer", "string"], "description": "From 1 to 28, or last."}


class TriggerSerializer(serializers.Serializer[Any]):
    """An event has event_name, if and overlap. A schedule has all but the first two."""

    omits_optional_fields = True

    def get_fields(self) -> dict[str, Any]:
        return {
            **_fields(trigger_grammar.SCHEDULE_FIELDS),
            "day_of_month": described(_DAY_OF_MONTH, required=False),
            "overlap": serializers.ChoiceField(
                trigger_grammar.OVERLAPS,
                required=False,
                help_text="What a firing does if an earlier one's run is unfinished. It is left "
                "out at its default: skip for a schedule, and queue for an event.",
            ),
            "event_name": _field(trigger_grammar.EVENT_FIELDS["event_name"], required=False),
            "if": PredicateSerializer(many=True, required=False, allow_null=True),
        }


class TriggerChangeSerializer(TriggerSerializer):
    """Null clears a field. A workflow's only trigger needs no type."""

    def get_fields(self) -> dict[str, Any]:
        fields = super().get_fields()
        for field in fields.values():
            field.required, field.allow_null = False, True
        return fields


class WithTriggersSerializer(serializers.Serializer[Any]):
    trigger = TriggerSerializer(allow_null=True, help_text="The first of the triggers.")
    triggers = TriggerSerializer(many=True)


class WorkflowTriggersSerializer(WithTriggersSerializer):
    warnings = Texts()
    digest = serializers.CharField()


class WorkflowVerdictSerializer(serializers.Serializer[Any]):
    valid = serializers.BooleanField()
    error = serializers.CharField(allow_null=True)
    warnings = Texts()
    problems = ProblemSerializer(many=True)


class WorkflowSummarySerializer(WorkflowVerdictSerializer, WithTriggersSerializer):
    id = serializers.CharField()
    name = serializers.CharField()
    description = serializers.CharField()
    source = serializers.CharField()  # type: ignore[assignment]
    is_built_in = serializers.BooleanField()
    overrides_built_in = serializers.BooleanField()
    is_default = serializers.BooleanField()
    is_allowed = serializers.BooleanField()
    missing_roles = Texts()
    missing_check_sets = Texts()


class WorkflowSerializer(WorkflowSummarySerializer):
    start = serializers.CharField()
    nodes = WorkflowNodeSerializer(many=True)
    edges = WorkflowEdgeSerializer(many=True)


class SavedWorkflowSerializer(WorkflowSerializer):
    digest = serializers.CharField()


class WorkflowLibrarySerializer(serializers.Serializer[Any]):
    default_workflow_id = serializers.CharField()
    workflows = WorkflowSummarySerializer(many=True)


class WorkflowTextSerializer(serializers.Serializer[Any]):
    yaml = serializers.CharField()
    digest = serializers.CharField()
