"""The command predict."""

from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from tqdm import tqdm

from .. import io
from .._typing import Array
from ..io._scan import stream
from ..io._subjects import subject_volumes
from ._common import load_model
from ._console import refuse_to_replace, say, staged, table_writer, write_table
from ._describe import Describer, Row
from ._inputs import Inputs, Job
from ._outline import Outlined, chunks, outline_scan, outline_stills
from ._outputs import MEASUREMENTS, add_measurements, write_files


class _Run:
    """One pass over the inputs. A fault of one input does not stop it."""

    def __init__(self, options: Namespace, model: Any, results: list[Path]) -> None:
        self.options, self.model = options, model
        self.n_failed = self.n_frames = 0
        self.rows: list[Row] = []  # kept only for the volumes
        self.contours: list[Array] = []
        self.inputs = Inputs(options.inputs, results, self.fail)
        self.jobs = self.inputs.jobs()
        self.describer = Describer(options, self.inputs, self.jobs)

    def fail(self, error: object) -> None:
        self.n_failed += 1
        say(f"error: {error}")

    @contextmanager
    def guard(self, job: Job) -> Iterator[None]:
        """Note a fault of an input. One of the output, such as a full disk, goes on."""
        try:
            yield
        except (ValueError, FileNotFoundError, PermissionError) as error:
            self.fail(error if job.path.name in str(error) else f"{job.path}: {error}")
            # The sound files of a stack are still wanted.
            self.jobs += self.inputs.singly(plane.path for plane in job.planes)

    def _stills(self, bar: Any, save: Callable[[Outlined], None]) -> Iterator[Any]:
        """Do the scans of several frames, and pass on the single pictures."""
        for job in self.jobs:
            with self.guard(job):
                source = job.open()
                if source.n_frames == 1:
                    (frame,) = stream(source, color=True)
                    yield (job, source, frame), frame.nbytes
                else:
                    save(outline_scan(self.model, job, source, bar))
            bar.total = len(self.jobs)
            bar.update()

    def outline(self, save: Callable[[Outlined], None]) -> None:
        with tqdm(desc="Outlining", total=len(self.jobs), unit="scan") as bar:
            for stills in chunks(self._stills(bar, save)):
                together = None
                with suppress(ValueError):  # one by one, the culprit is named
                    together = outline_stills(self.model, stills)
                for k, (job, source, _) in enumerate(stills):
                    with self.guard(job):
                        save(
                            together[k]
                            if together
                            else outline_scan(self.model, job, source, bar)
                        )

    def write(self, folder: Path) -> None:
        with ExitStack() as files:
            add_contour = files.enter_context(
                io.contour_writer(folder / "contours.csv")
            )
            add_row = files.enter_context(
                table_writer(folder / "measurements.csv", MEASUREMENTS)
            )

            def save(found: Outlined) -> None:
                rows = self.describer.describe(
                    found.job, found.source, len(found.contours)
                )
                add_measurements(found, rows)
                with staged(folder) as scratch:
                    write_files(scratch, found, rows, self.options)
                for row, contour in zip(rows, found.contours, strict=True):
                    add_contour(row["id"], contour, row["frame"])
                    add_row(row)
                self.n_frames += len(rows)
                if self.options.volumes:
                    self.rows += rows
                    self.contours += list(found.contours)

            self.outline(save)
        if not self.n_frames:
            raise ValueError("No input could be outlined, so nothing was written.")
        if self.options.volumes:
            self._write_volumes(folder / "volumes.csv")

    def _write_volumes(self, path: Path) -> None:
        table = subject_volumes(self.contours, self.rows)
        hints = {
            row["subject"]: row["lacking"] for row in self.rows if "lacking" in row
        }
        for row in table[table["method"] == ""].itertuples():
            note = "; ".join(filter(None, [row.note, hints.get(row.subject)]))
            table.loc[row.Index, "note"] = note
            say(f"No volume for {row.subject}: {note}")
        write_table(path, table)


def run(options: Namespace) -> int:
    """Outline and measure scans. The results appear together, at the end."""
    names = ["contours.csv", "measurements.csv", "overlays", "masks"]
    names += ["volumes.csv"] * options.volumes
    names += ["labelme"] * options.labelme + ["rois"] * options.rois
    refuse_to_replace([options.output / name for name in names], options.force)
    results = [options.output / name for name in {*names, "labelme", "rois"}]
    job = _Run(options, load_model(options.model), results)
    with staged(options.output) as scratch:
        job.write(scratch)
    print(f"Outlined {job.n_frames} frames. In {options.output}: {', '.join(names)}")
    if job.n_failed:
        say(f"error: {job.n_failed} of the inputs failed; each is named above.")
    return int(job.n_failed > 0)
