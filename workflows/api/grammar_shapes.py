"""The shape of ``describe_grammar``."""

from typing import Any

from rest_framework import serializers
from rest_framework.serializers import BooleanField, CharField, DictField, IntegerField

from projects.web.rest.fields import Texts
from workflows.language.fields import Kind


class GrammarFieldSerializer(serializers.Serializer[Any]):
    name = CharField()
    kind = serializers.ChoiceField([kind.value for kind in Kind])
    help = CharField()
    maximum_characters = IntegerField(required=False)
    maximum_items = IntegerField(required=False)
    minimum = IntegerField(required=False)
    maximum = IntegerField(required=False)
    choices = Texts(required=False)

    def get_fields(self) -> dict[str, Any]:
        return {**super().get_fields(), "item": GrammarRecordSerializer(required=False)}


class GrammarRecordSerializer(serializers.Serializer[Any]):
    required_fields = Texts()
    optional_fields = Texts()

    def get_fields(self) -> dict[str, Any]:
        return {**super().get_fields(), "fields": GrammarFieldSerializer(many=True)}


class GrammarRootSerializer(GrammarRecordSerializer):
    maximum_document_characters = IntegerField()
    maximum_nodes = IntegerField()
    maximum_edges = IntegerField()
    maximum_triggers = IntegerField()
    maximum_depth = IntegerField()
    maximum_values = IntegerField()


class GrammarNodeSerializer(GrammarRecordSerializer):
    maximum_prompt_characters = IntegerField()
    maximum_charter_characters = IntegerField()
    lane_labels = Texts()
    pull_request_placeholders = Texts()


class GrammarNodeTypeSerializer(serializers.Serializer[Any]):
    yaml_type = CharField()
    api_type = CharField()
    label = CharField()  # type: ignore[assignment]
    group = CharField()
    help = CharField()
    authorable = BooleanField()
    runtime_bindable = BooleanField()
    can_start = BooleanField()
    runtime_kinds = Texts()
    required_fields = Texts()
    optional_fields = Texts()
    allowed_gate_kinds = Texts()
    verdicts = DictField(child=Texts(), help_text="By runtime kind.")


class GrammarTransitionSerializer(serializers.Serializer[Any]):
    from_kind = CharField()
    to_kind = CharField()
    unconditional = BooleanField()
    when = Texts()


class GrammarEdgeSerializer(GrammarRecordSerializer):
    conditions_are_case_sensitive = BooleanField()
    meanings = DictField(child=CharField())
    transitions = GrammarTransitionSerializer(many=True)


class GrammarPredicateSerializer(GrammarRecordSerializer):
    yaml_type = CharField()
    api_type = CharField()
    events = Texts()


class GrammarTriggersSerializer(serializers.Serializer[Any]):
    types = Texts()
    schedule_intervals = Texts()
    review_states = Texts()
    ref_match_modes = Texts()
    predicate_types = Texts()
    github_events = Texts()
    schedule = GrammarRecordSerializer()
    event = GrammarRecordSerializer()
    predicates = GrammarPredicateSerializer(many=True)


class GrammarCompatibilitySerializer(serializers.Serializer[Any]):
    legacy_loading_only = BooleanField()
    check_gate_id_matching = CharField()
    check_gate_id_fallbacks = DictField(child=CharField())


class GrammarSerializer(serializers.Serializer[Any]):
    grammar_version = CharField()
    format = CharField()
    root = GrammarRootSerializer()
    node_fields = GrammarNodeSerializer()
    node_types = GrammarNodeTypeSerializer(many=True)
    edge = GrammarEdgeSerializer()
    stage = GrammarRecordSerializer()
    limits = GrammarRecordSerializer()
    triggers = GrammarTriggersSerializer()
    compatibility = GrammarCompatibilitySerializer()
