from typing import Any

from drf_spectacular.utils import PolymorphicProxySerializer, extend_schema_field
from rest_framework.serializers import JSONField, Serializer


def described(schema: dict[str, Any], **options: Any) -> JSONField:
    """A field that no field class of REST framework describes."""
    return extend_schema_field(schema)(type("Described", (JSONField,), {}))(**options)  # type: ignore[no-any-return]


def one_of(*shapes: type[Serializer[Any]]) -> PolymorphicProxySerializer:
    """A body that has exactly one of these shapes."""
    name = "Or".join(shape.__name__.removesuffix("Serializer") for shape in shapes)
    return PolymorphicProxySerializer(name, list(shapes), resource_type_field_name=None, many=False)
