"""Sizes, counts and lists as they read in a message."""

from collections.abc import Iterable


def size(byte_count: int) -> str:
    """Binary units, because indexes state their limits in them."""
    amount = float(byte_count)
    for unit in ("B", "KiB", "MiB"):
        if amount < 1024:
            return f"{byte_count} B" if unit == "B" else f"{amount:.1f} {unit}"
        amount /= 1024
    return f"{amount:.2f} GiB"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def some(items: Iterable[object], limit: int = 10) -> str:
    """The first few items, so that a fault in 3,000 members stays one readable finding."""
    listed = list(items)
    shown = ", ".join(str(item) for item in listed[:limit])
    return shown if len(listed) <= limit else f"{shown} and {len(listed) - limit:,} more"
