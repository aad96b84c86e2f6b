"""Serializer fields that REST framework lacks."""

from typing import Any

from drf_spectacular.utils import PolymorphicProxySerializer, extend_schema_field
from rest_framework import serializers
from rest_framework.serializers import JSONField, Serializer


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


def described(schema: dict[str, Any], **options: Any) -> JSONField:
    """A field that no field class of REST framework describes."""
    return extend_schema_field(schema)(type("Described", (JSONField,), {}))(**options)  # type: ignore[no-any-return]


def one_of(*shapes: type[Serializer[Any]]) -> PolymorphicProxySerializer:
    """A body that has exactly one of these shapes."""
    name = "Or".join(shape.__name__.removesuffix("Serializer") for shape in shapes)
    return PolymorphicProxySerializer(name, list(shapes), resource_type_field_name=None, many=False)
