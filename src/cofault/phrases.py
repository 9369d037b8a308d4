"""Pieces of messages that every layer spells alike."""

from collections.abc import Sequence


def listing(names: Sequence[str], most: int = 8) -> str:
    """Spell a list, and only count the names past the first `most`."""
    rest = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest
