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
