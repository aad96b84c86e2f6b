from typing import Any

from drf_spectacular.utils import PolymorphicProxySerializer
from rest_framework.serializers import Serializer


def one_of(*shapes: type[Serializer[Any]]) -> PolymorphicProxySerializer:
    """A body that has exactly one of these shapes."""
    name = "Or".join(shape.__name__.removesuffix("Serializer") for shape in shapes)
    return PolymorphicProxySerializer(name, list(shapes), resource_type_field_name=None, many=False)
