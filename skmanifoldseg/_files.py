"""Write files so that no reader ever meets half of one."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from ._typing import PathLike


@contextmanager
def staged(folder: Path) -> Iterator[Path]:
    """Give a scratch folder, whose files move into `folder` if all goes well."""
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".partial-", dir=folder) as scratch:
        yield Path(scratch)
        files = [file for file in Path(scratch).rglob("*") if file.is_file()]
        targets = [folder / file.relative_to(scratch) for file in files]
        # Folders take room, so a full disk stops this before any file has moved.
        for parent in {target.parent for target in targets}:
            parent.mkdir(parents=True, exist_ok=True)
        for file, target in zip(files, targets, strict=True):
            file.replace(target)


@contextmanager
def atomic(path: PathLike) -> Iterator[Path]:
    """Give a scratch path of the same name, which replaces `path` if all goes well."""
    with staged(Path(path).parent) as scratch:
        yield scratch / Path(path).name
