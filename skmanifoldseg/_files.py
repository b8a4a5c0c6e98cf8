"""Write files so that no reader ever meets half of one."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from ._typing import PathLike


@contextmanager
def atomic(path: PathLike) -> Iterator[Path]:
    """Give a scratch path of the same name, which replaces `path` if all goes well."""
    target = Path(path)
    target.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".partial-", dir=target.parent) as folder:
        scratch = Path(folder, target.name)
        yield scratch
        scratch.replace(target)
