"""The command predict."""

from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from tqdm import tqdm

from .. import measure
from .._batches import batches
from .._files import staged
from .._typing import Array
from ..io._results import record, recorded
from ..io._scan import stream
from ._common import load_model
from ._console import can_draw, refuse_to_replace, say
from ._csv import write_table
from ._describe import Describer, Row, spacing_of
from ._inputs import Inputs, Job
from ._outline import Outlined, outline_scan, outline_stills
from ._outputs import ScanFiles
from ._subjects import subject_volumes
from ._tables import TABLES, Tables, add_measurements

Save = Callable[[Outlined], None]


class _Run:
    """One pass over the inputs. A fault of one input does not stop it."""

    def __init__(self, options: Namespace, model: Any, results: list[Path]) -> None:
        self.options, self.model = options, model
        self.n_failed = 0
        self.withheld: list[str] = []
        self.unsaid: list[str] = []  # the scans that do not say what their frames are
        self.rows: list[Row] = []  # kept only for the volumes
        self.contours: list[Array] = []
        self.inputs = Inputs(options.inputs, results, self.fail)
        self.jobs = self.inputs.jobs()
        self.describer = Describer(options, self.inputs, self.jobs)

    @cached_property
    def _draws_curves(self) -> bool:
        return can_draw("No area curve")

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

    def _stills(self, bar: Any, save: Save) -> Iterator[Any]:
        """Do the scans of several frames, and pass on the single pictures."""
        for job in self.jobs:
            with self.guard(job):
                source = job.open()
                if source.n_frames == 1:
                    (frame,) = stream(source, color=True)
                    yield (job, source, frame), frame.nbytes
                else:
                    axis = self.describer.axis(source)
                    save(outline_scan(self.model, job, source, axis))
                    self.unsaid += [job.name] * (axis is None)
            bar.total = len(self.jobs)
            bar.update()

    def _outline(self, save: Save) -> None:
        with tqdm(desc="Outlining", total=len(self.jobs), unit="scan") as bar:
            for stills in batches(self._stills(bar, save)):
                together = []
                with suppress(ValueError):  # one by one, the culprit is named
                    together = outline_stills(self.model, stills)
                for k, still in enumerate(stills):
                    with self.guard(still[0]):
                        (scan,) = together[k : k + 1] or outline_stills(
                            self.model, [still]
                        )
                        save(scan)

    def _save(self, folder: Path, tables: Tables, scan: Outlined) -> None:
        contours = scan.results.contours
        rows = self.describer.describe(scan.job, scan.source, len(contours))
        add_measurements(scan.results, rows)
        beats = [
            measure.find_beats(contours[clip], spacing_of(rows[clip.start]))
            for clip in scan.clips
        ]
        with ScanFiles(folder, scan, rows) as files:
            files.write(self.options)
            if scan.clips and self._draws_curves:
                files.write_curves(beats)
        tables.add(scan, rows, beats)
        self.withheld += files.withheld
        if self.options.volumes:
            self.rows += rows
            self.contours += list(contours)

    def write(self, folder: Path) -> int:
        """Write all results, and give the number of frames."""
        with ExitStack() as files:
            tables = Tables(folder, files)
            self._outline(partial(self._save, folder, tables))
            tables.review()
        if not tables.n_frames:
            raise ValueError("No input could be outlined, so nothing was written.")
        if self.unsaid:
            more = f" and {len(self.unsaid) - 1} more" * (len(self.unsaid) > 1)
            say(
                f"Outlined {self.unsaid[0]}{more} frame by frame. For tracking and "
                "volumes, say what the frames are: --axis time or --axis slices"
            )
        if self.options.volumes:
            self._write_volumes(folder / "volumes.csv")
        return tables.n_frames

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
    out, names = options.output, [*TABLES, "overlays", "masks", "curves"]
    names += ["volumes.csv"] * options.volumes
    names += ["labelme"] * options.labelme + ["rois"] * options.rois
    results, earlier = [out / name for name in names], recorded(out)
    for path in results:
        if path.exists() and path.name not in earlier:
            raise FileExistsError(
                f"{path} exists and was not written by predict, so it is never "
                "replaced. Choose another -o."
            )
    refuse_to_replace(results, options.force)
    work = _Run(options, load_model(options.model), results)
    with staged(out) as scratch:
        n_frames = work.write(scratch)
        kept = [path.name for path in out.iterdir() if path.name in earlier]
        new = [path.name for path in scratch.iterdir()]
        record(scratch, kept + new)
    # An earlier run's mask must not pass for that of a frame in which none was found.
    for name in work.withheld:
        (out / name).unlink(missing_ok=True)
    written = ", ".join(name for name in names if (out / name).exists())
    print(f"Did {n_frames} frames. In {out}: {written}")
    if work.n_failed:
        say(f"error: {work.n_failed} of the inputs failed; each is named above.")
    return int(work.n_failed > 0)
