from typing import Any

from rest_framework import serializers

from runs.web.api.serializers import OptionalText


class StartSerializer(serializers.Serializer[Any]):
    task = serializers.CharField()
    workflow_id = OptionalText(default="")
    model = serializers.CharField(default="", allow_blank=True, max_length=200)
    inputs = serializers.DictField(default=dict, allow_null=True)
