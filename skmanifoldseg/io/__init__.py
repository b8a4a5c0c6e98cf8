"""Read scans, annotations and whole data sets; write masks and contours."""

from ._contours import read_contours
from ._dataset import Dataset, load_dataset
from ._index import read_index
from ._outline import Outline
from ._scan import Scan, iter_frames, read_image, read_mask
from ._scan_masks import write_mask
from ._write import contour_writer, write_labelme, write_rois

__all__ = [
    "Dataset",
    "Outline",
    "Scan",
    "contour_writer",
    "iter_frames",
    "load_dataset",
    "read_contours",
    "read_image",
    "read_index",
    "read_mask",
    "write_labelme",
    "write_mask",
    "write_rois",
]
