from typing import Any

from rest_framework import serializers

from workflows.language import Problem, Severity


class YamlSerializer(serializers.Serializer[None]):
    yaml = serializers.CharField(trim_whitespace=False, allow_blank=True)
    expected_digest = serializers.CharField(default=None, allow_blank=True, allow_null=True)


class DefaultSerializer(serializers.Serializer[None]):
    workflow_id = serializers.CharField(allow_blank=True, allow_null=True, max_length=200)


class DuplicateSerializer(serializers.Serializer[None]):
    id = serializers.CharField(source="new_id", default="", allow_blank=True)
    name = serializers.CharField(default="", allow_blank=True, max_length=200)


class ProblemSerializer(serializers.Serializer[Problem]):
    severity = serializers.ChoiceField([severity.value for severity in Severity])
    line = serializers.IntegerField()
    column = serializers.IntegerField()
    code = serializers.CharField()
    message = serializers.CharField()
    remedy = serializers.CharField()
    node_id = serializers.CharField(allow_blank=True)


class GraphNodeSerializer(serializers.Serializer[Any]):
    id = serializers.CharField()
    label = serializers.CharField()  # type: ignore[assignment]
    role = serializers.CharField()
    kind = serializers.CharField()
    node_type = serializers.CharField()


class LinkSerializer(serializers.Serializer[Any]):
    to = serializers.CharField()

    def get_fields(self) -> dict[str, Any]:
        return {"from": serializers.CharField(), **super().get_fields()}


class GraphEdgeSerializer(LinkSerializer):
    cardinality = serializers.ChoiceField(["direct", "fanout", "fanin"])
    loopback = serializers.BooleanField()
    label = serializers.CharField(allow_null=True)  # type: ignore[assignment]


class GraphSerializer(serializers.Serializer[Any]):
    graph_id = serializers.CharField()
    variant = serializers.CharField()
    start_node_id = serializers.CharField()
    nodes = GraphNodeSerializer(many=True)
    edges = GraphEdgeSerializer(many=True)
