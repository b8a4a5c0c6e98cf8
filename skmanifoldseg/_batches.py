"""Cut a stream into batches that fit in memory."""

from collections.abc import Iterable, Iterator
from typing import Any

MAX_BYTES, MAX_ITEMS = 2**26, 256


def batches(items: Iterable[tuple[Any, int]]) -> Iterator[list[Any]]:
    """Gather items, each given with its size in bytes, into lists of bounded size."""
    batch, total = [], 0
    for item, size in items:
        batch.append(item)
        total += size
        if total >= MAX_BYTES or len(batch) == MAX_ITEMS:
            yield batch
            batch, total = [], 0
    if batch:
        yield batch
