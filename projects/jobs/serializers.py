from typing import Any

from rest_framework import serializers

from projects.jobs.models import Status


class JobFailureSerializer(serializers.Serializer[Any]):
    code = serializers.CharField()
    message = serializers.CharField()
    retryable = serializers.BooleanField()


class JobIdSerializer(serializers.Serializer[Any]):
    job_id = serializers.UUIDField()


class JobSerializer(JobIdSerializer):
    """Each kind of job adds its own ``artifact``."""

    status = serializers.ChoiceField(Status.choices)
    attempt = serializers.IntegerField()
    failure = JobFailureSerializer(allow_null=True)
    created_at = serializers.DateTimeField()
    ended_at = serializers.DateTimeField(allow_null=True)
    status_url = serializers.CharField()
    result_url = serializers.CharField()
    cancel_url = serializers.CharField()
    retry_url = serializers.CharField()
