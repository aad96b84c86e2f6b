"""Serializer fields that REST framework lacks."""

from typing import Any

from rest_framework import serializers


class Texts(serializers.ListField):
    child = serializers.CharField()


class TextOrNull(serializers.CharField):
    """In a response, the empty string is sent as null."""

    def __init__(self, **options: Any) -> None:
        super().__init__(allow_null=True, **options)

    def to_representation(self, value: str) -> Any:
        return super().to_representation(value) or None


class CaselessChoiceField(serializers.ChoiceField):
    default_error_messages = {"invalid_choice": '"{input}" is not one of {choices}.'}

    def to_internal_value(self, data: Any) -> Any:
        word = str(data).strip().lower()
        if word not in self.choices:
            self.fail("invalid_choice", input=data, choices=", ".join(self.choices))
        return word
