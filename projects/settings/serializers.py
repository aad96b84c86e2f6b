"""The shapes of requests and answers. The limits on each value are the schema's."""

from typing import Any

from rest_framework import serializers

from projects.settings.models import Gate
from projects.web.rest.bodies import SettingSerializer, StrictSerializer
from projects.web.rest.fields import Texts


class CommandsSerializer(SettingSerializer):
    setup = Texts()
    checks = Texts()


class ProposalSerializer(CommandsSerializer):
    evidence = Texts()


class BudgetSerializer(SettingSerializer):
    tokens_per_run = serializers.IntegerField()
    usd_per_run = serializers.DecimalField(None, None, allow_null=True, coerce_to_string=False)
    tokens_per_day = serializers.IntegerField()
    usd_per_day = serializers.DecimalField(None, None, allow_null=True, coerce_to_string=False)
    max_turns = serializers.IntegerField()
    max_stalled_turns = serializers.IntegerField()
    command_timeout_seconds = serializers.IntegerField()
    fallback_model = serializers.CharField(allow_null=True)


class SandboxPolicySerializer(SettingSerializer):
    shell_enabled = serializers.BooleanField()
    network_enabled = serializers.BooleanField()
    allowed_hosts = Texts()
    require_approval_for_all_shell = serializers.BooleanField()
    built_in_patterns = serializers.BooleanField()
    destructive_command_patterns = Texts()
    redact_pii = serializers.BooleanField()
    max_output_bytes = serializers.IntegerField()


class WebPolicySerializer(SettingSerializer):
    hosts = Texts()
    any_public_host = serializers.BooleanField()


class ReviewPolicySerializer(SettingSerializer):
    gates = serializers.ListField(child=serializers.ChoiceField(Gate.values))


class HostAccessSerializer(SettingSerializer):
    direct = serializers.BooleanField()
    readable_paths = Texts()
    setup_credentials = Texts()


class SettingsConfirmationSerializer(StrictSerializer):
    digest = serializers.CharField(allow_blank=True)


class NoticeSerializer(serializers.Serializer[Any]):
    line = serializers.IntegerField()
    message = serializers.CharField()


class SettingsFileSerializer(serializers.Serializer[Any]):
    text = serializers.CharField()
    digest = serializers.CharField()
    confirmed = serializers.BooleanField()
    warnings = NoticeSerializer(many=True)
    setup = Texts(source="settings.setup")
    copy = Texts(source="settings.copy")
    checks = serializers.DictField(child=Texts(), source="settings.checks")
