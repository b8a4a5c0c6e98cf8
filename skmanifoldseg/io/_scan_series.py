"""Arrange DICOM frames, of one file or of many, as slices by phases."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import chain, groupby, pairwise
from pathlib import Path
from typing import Any

import numpy as np

from .._typing import Array
from ._scan_dicom import Plane, decode_frames
from ._scan_grid import Grid
from ._scan_source import Source, layout

_SAME_SLICE = 0.05  # mm
_EVEN = 0.05  # the share by which a gap between slices may differ from the others


def _belong_together(a: Plane, b: Plane) -> bool:
    """Whether two frames can be of one stack, which may have a series a slice."""
    if (a.study, a.shape) != (b.study, b.shape):
        return False
    if a.orientation is None or b.orientation is None:
        return a.orientation == b.orientation and a.series == b.series
    ours = a.orientation + (a.spacing or (0, 0))
    theirs = b.orientation + (b.spacing or (0, 0))
    return all(abs(i - j) < 0.01 for i, j in zip(ours, theirs, strict=True))


def split_stacks(planes: list[Plane]) -> list[list[Plane]]:
    """Part frames by study, size, spacing and orientation."""
    studies: dict[Any, list[list[Plane]]] = defaultdict(list)
    for plane in planes:
        stacks = studies[plane.study]
        stack = next((s for s in stacks if _belong_together(s[0], plane)), None)
        if stack is None:
            stacks.append([plane])
        else:
            stack.append(plane)
    return [stack for stacks in studies.values() for stack in stacks]


def _axes(plane: Plane) -> Array:
    x, y = np.reshape(plane.orientation or (1, 0, 0, 0, 1, 0), (2, 3))
    axes = np.column_stack([x, y, np.cross(x, y)])
    return axes / np.linalg.norm(axes, axis=0)


def _moment(plane: Plane) -> tuple[Any, ...]:
    return plane.time or 0, plane.rank, plane.number


def _sort(planes: list[Plane]) -> tuple[list[list[Plane]], Array]:
    """Give the slices along their normal, each in order of time, and their gaps."""
    depths = [plane.position or (0, 0, 0) for plane in planes] @ _axes(planes[0])[:, 2]
    order = np.argsort(depths, kind="stable")
    steps = np.diff(depths[order])
    parts = np.split(order, np.flatnonzero(steps > _SAME_SLICE) + 1)
    slices = [sorted((planes[i] for i in part), key=_moment) for part in parts]
    return slices, np.diff([depths[part].mean() for part in parts])


def _check_repeats(slices: list[list[Plane]]) -> None:
    """Refuse a slice that was scanned twice, or copied: either could be meant."""
    for phases in slices:
        for a, b in pairwise(phases):
            copied = _moment(a) == _moment(b) and (a.time is not None or any(a.rank))
            if copied or a.series != b.series:
                raise ValueError(
                    f"{a.path} and {b.path} hold the same slice twice; keep one series."
                )


def _header(slices: list[list[Plane]], gaps: Array) -> dict[str, Any]:
    first, n_phases = slices[0][0], len(slices[0])
    timed = len({(plane.time, plane.rank[0]) for plane in slices[0]}) == n_phases
    header: dict[str, Any] = {}
    if first.position or timed:
        header = layout(len(slices), n_phases)
    if len({len(phases) for phases in slices}) > 1:
        return header | {"n_phases": None, "slice_distance": _even(gaps)}
    span = (slices[0][-1].time or 0) - (first.time or 0)
    if span > 0:
        header["frame_rate"] = 1000 * (n_phases - 1) / span
    return header | {"slice_distance": _even(gaps)}


def _even(gaps: Array) -> float | None:
    """Give the one distance between slices; with a slice missing there is none."""
    even = len(gaps) and np.ptp(gaps) <= 2 * _EVEN * gaps.mean()
    return float(gaps.mean()) if even else None


def _grid(first: Plane, n_frames: int, header: dict[str, Any]) -> Grid:
    """Describe the voxels as ITK would, with a fourth axis only where it is needed."""
    counts = header.get("n_slices") or 1, header.get("n_phases") or 1
    size = (*first.shape[::-1], *(counts if min(counts) > 1 else [n_frames]))
    distance = header["slice_distance"] or first.thickness or 1
    spacing = (*(first.spacing or (1, 1)), distance, 1 / header.get("frame_rate", 1))
    origin = (*(first.position or (0, 0, 0)), 0)
    n = len(size)
    direction = np.eye(n)
    direction[:3, :3] = _axes(first)
    return Grid(size, spacing[:n], origin[:n], tuple(direction.ravel().tolist()))


def open_stack(path: Path, planes: list[Plane], labels: bool = False) -> Source:
    """Open DICOM frames as one scan. They are shown as they are stored."""
    if not planes:
        raise ValueError("it holds no DICOM image.")
    stacks = split_stacks(planes)
    if len(stacks) > 1:
        raise ValueError(
            f"it holds {len(stacks)} scans that differ in study, size or orientation, "
            f"such as {stacks[0][0].path.name} and {stacks[1][0].path.name}."
        )
    slices, gaps = _sort(planes)
    _check_repeats(slices)
    header = _header(slices, gaps)
    members = tuple((p.path, i) for i, ps in enumerate(slices) for p in ps)

    def decode() -> Iterator[Array]:
        for file, run in groupby(chain(*slices), key=lambda plane: plane.path):
            try:
                yield from decode_frames(file, [plane.number for plane in run], labels)
            except (ValueError, AttributeError, RuntimeError) as error:
                raise ValueError(
                    f"{file.name}: {error}" if file != path else error
                ) from error

    return Source(
        path=path,
        shape=planes[0].shape,
        n_frames=len(members),
        decode=decode,
        grid=_grid(slices[0][0], len(members), header),
        members=members,
        spacing=planes[0].spacing,
        **header,
    )
