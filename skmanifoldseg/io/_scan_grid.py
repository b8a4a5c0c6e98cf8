"""Where voxels lie in the patient, and which way up to show them."""

from typing import Any, NamedTuple

import numpy as np

from .._typing import Array

# DICOM's usual pictures run to the patient's left, to the back, and to the feet.
_USUAL_SIGNS = np.array([1, 1, -1])
_ALIGNED = 0.95  # the cosine of 18 degrees


class Turn(NamedTuple):
    """A change of storage order: a transposition, and then reversals."""

    transpose: bool = False
    flip_x: bool = False
    flip_y: bool = False
    flip_slices: bool = False  # only to match a mask to its image

    def _flip(self, frame: Array) -> Array:
        return frame[:: -1 if self.flip_y else 1, :: -1 if self.flip_x else 1]

    def apply(self, frame: Array) -> Array:
        """Turn a stored frame upright."""
        return self._flip(frame.swapaxes(0, 1) if self.transpose else frame)

    def undo(self, frame: Array) -> Array:
        """Turn an upright frame back to how it is stored."""
        frame = self._flip(frame)
        return frame.swapaxes(0, 1) if self.transpose else frame

    def pair(self, first: Any, second: Any) -> tuple[Any, Any]:
        """Give a stored shape or spacing in its upright order."""
        return (second, first) if self.transpose else (first, second)

    def directions(self, stored: Array) -> Array:
        """Give the directions of the upright x, y and slice axes, as columns."""
        return stored[:, [*self.pair(0, 1), 2]] * np.where(self[1:], -1, 1)


# By the value of the orientation tag of EXIF and TIFF.
TAGGED_TURNS = {
    1: Turn(),
    2: Turn(flip_x=True),
    3: Turn(flip_x=True, flip_y=True),
    4: Turn(flip_y=True),
    5: Turn(transpose=True),
    6: Turn(transpose=True, flip_x=True),
    7: Turn(transpose=True, flip_x=True, flip_y=True),
    8: Turn(transpose=True, flip_y=True),
}


class Grid(NamedTuple):
    """ITK's description of stored voxels: x first, in mm, in LPS coordinates."""

    size: tuple[int, ...]
    spacing: tuple[float, ...]
    origin: tuple[float, ...]
    direction: tuple[float, ...]

    @property
    def axes(self) -> Array:
        """The directions of the three spatial axes, as columns."""
        n = len(self.size)
        axes = np.eye(max(n, 3))
        axes[:n, :n] = np.reshape(self.direction, (n, n))
        return axes[:3, :3]

    @property
    def is_placed(self) -> bool:
        """Whether anyone set the origin or the slant."""
        return any(self.origin[:3]) or not np.allclose(np.abs(self.axes), np.eye(3))

    @property
    def is_blank(self) -> bool:
        """Whether this is what software writes when it is given only an array."""
        return set(self.spacing[:3]) == {1} and not self.is_placed


def usual_turn(axes: Array) -> Turn:
    """Find the turn that shows a volume as the scanner's DICOM showed it.

    Scanners agree on axial, coronal and sagittal pictures, but not on oblique ones.
    There the clue is that DICOM's axes are right-handed: ITK keeps them, and
    dcm2niix reverses the rows, which makes them left-handed.

    The third axis keeps its order, since it may be time and the file does not say.
    """
    nearest = np.abs(axes[:, :2]).argmax(axis=0)
    cosines = axes[nearest, [0, 1]] * _USUAL_SIGNS[nearest]
    if np.abs(cosines).min() < _ALIGNED:
        if np.linalg.det(axes) > 0:
            return Turn()
        if nearest[0] >= nearest[1]:
            return Turn(flip_y=True)
    turn = Turn(bool(nearest[0] > nearest[1]))
    return Turn(turn.transpose, *turn.pair(*(cosines < 0).tolist()))


def matching_turn(axes: Array, wanted: Array) -> Turn | None:
    """Find the turn that takes `axes` to `wanted`, if they share their planes."""
    turn = Turn(bool(abs(axes[:, 1] @ wanted[:, 0]) > _ALIGNED))
    cosines = (turn.directions(axes) * wanted).sum(axis=0)
    if np.abs(cosines).min() < _ALIGNED:
        return None
    return Turn(turn.transpose, *(cosines < 0).tolist())
