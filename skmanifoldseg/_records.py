"""Fitted objects as plain values, so that a saved model names no private class."""

from collections.abc import Callable
from dataclasses import fields
from typing import Any, ClassVar, Self

_TAG = "__record__"


class Record:
    """A dataclass that can be saved. Its tag and field names are part of the format."""

    _classes: ClassVar[dict[str, type["Record"]]] = {}
    _tag: ClassVar[str]
    __dataclass_fields__: ClassVar[dict[str, Any]]

    def __init_subclass__(cls, tag: str) -> None:
        cls._tag = tag
        cls._classes[tag] = cls

    def to_fields(self) -> dict[str, Any]:
        """Give what is to be saved."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @classmethod
    def from_fields(cls, **saved: Any) -> Self:
        """Undo `to_fields`."""
        return cls(**saved)

    def convert(self, function: Callable[[Any], Any]) -> Self:
        """Give a copy with a function applied to every field."""
        return self.from_fields(**{k: function(v) for k, v in self.to_fields().items()})


def pack(value: Any) -> Any:
    """Turn records, alone or in lists, into tagged dictionaries."""
    if isinstance(value, Record):
        return {_TAG: value._tag} | {k: pack(v) for k, v in value.to_fields().items()}
    return [pack(item) for item in value] if type(value) is list else value


def unpack(value: Any) -> Any:
    """Undo `pack`."""
    if isinstance(value, dict) and _TAG in value:
        saved = {k: unpack(v) for k, v in value.items() if k != _TAG}
        return Record._classes[value[_TAG]].from_fields(**saved)
    return [unpack(item) for item in value] if type(value) is list else value
