"""Run a model over scans, a bounded number of frames at a time."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

import skmanifoldseg as sms

from .._typing import Array
from ..geometry import as_contours
from ..io._scan import stream
from ..io._scan_source import Source
from ._inputs import Job

CHUNK_BYTES, CHUNK_FRAMES = 2**26, 256


@dataclass(frozen=True, eq=False)
class Outlined:
    """A scan, and what the model found in each of its frames."""

    job: Job
    source: Source
    contours: Array
    confidence: Array
    kept: Sequence[Array] | None  # the frames, if they were few

    def frames(self) -> Iterable[Array]:
        """Give the frames again."""
        return self.kept or stream(self.source, color=True)


def chunks(items: Iterable[tuple[Any, int]]) -> Iterator[list[Any]]:
    """Gather items, each given with its size in bytes, into lists of bounded size."""
    chunk, total = [], 0
    for item, size in items:
        chunk.append(item)
        total += size
        if total >= CHUNK_BYTES or len(chunk) == CHUNK_FRAMES:
            yield chunk
            chunk, total = [], 0
    if chunk:
        yield chunk


def _segment(model: Any, frames: list[Array]) -> tuple[Array, Array]:
    result = sms.segment(model, frames)
    return as_contours(result.contours), result.confidence


def outline_scan(model: Any, job: Job, source: Source, bar: Any) -> Outlined:
    """Outline one scan, frame by frame."""
    parts = []
    for frames in chunks((f, f.nbytes) for f in stream(source, color=True)):
        try:
            parts.append(_segment(model, frames))
        except ValueError as error:
            raise ValueError(f"Cannot outline {job.path}: {error}") from error
        bar.set_postfix_str(f"frame {sum(len(part[0]) for part in parts)}")
    contours, confidence = map(np.concatenate, zip(*parts, strict=True))
    return Outlined(
        job, source, contours, confidence, frames if len(parts) == 1 else None
    )


def outline_stills(
    model: Any, stills: list[tuple[Job, Source, Array]]
) -> list[Outlined]:
    """Outline single pictures together, which is several times as quick."""
    contours, confidence = _segment(model, [frame for _, _, frame in stills])
    return [
        Outlined(job, source, contours[k : k + 1], confidence[k : k + 1], [frame])
        for k, (job, source, frame) in enumerate(stills)
    ]
