"""The command ``skmanifoldseg``. What is heavy loads only once it is needed."""

import re
import signal
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module

from ._parser import make_parser

__all__ = ["main"]

_KEYWORDS = (
    r"\b(annotations|label|points|n_points|split|skip_unpaired)=(?:True)?(\w|')?"
)
# They warn of slips in tags that no result depends on.
_READERS = r"PIL|pydicom|tifffile|skmanifoldseg\.io\._scan"


def _in_command_words(message: object) -> str:
    """Make the library's keyword arguments read as this command's options."""
    return re.sub(
        _KEYWORDS,
        lambda m: f"--{m[1].replace('_', '-')}" + (f" {m[2]}" if m[2] else ""),
        str(message),
    )


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command.

    Parameters
    ----------
    argv : sequence of str, default=None
        The arguments. By default the command is the process: it takes its arguments,
        and on SIGTERM it clears up and exits with status 143.

    Returns
    -------
    int
        The exit status: 0, 1 if anything failed, or 130 after Ctrl-C.
    """
    options = make_parser().parse_args(argv)
    if argv is None:
        signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module=_READERS)
            warnings.showwarning = lambda message, *_: print(
                f"warning: {_in_command_words(message)}", file=sys.stderr
            )
            return import_module(f"._{options.command}", __name__).run(options)
    except (ValueError, OSError, ModuleNotFoundError) as error:
        print(f"error: {_in_command_words(error)}", file=sys.stderr)
        return 1
    except MemoryError as error:
        print(f"error: out of memory. {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("\nInterrupted.", file=sys.stderr)
        return 130
