"""The warning that a contour is no more than a guess."""

MAX_NAMED = 20


class ObjectNotFoundWarning(UserWarning):
    """Some images do not seem to show the object, so their contours mean nothing.

    Parameters
    ----------
    rows : list of int
        The images' rows, which the warning keeps under this name.
    """

    def __init__(self, rows: list[int]) -> None:
        super().__init__(rows)
        self.rows = rows

    def __str__(self) -> str:
        names = ", ".join(map(str, self.rows[:MAX_NAMED]))
        if len(self.rows) > MAX_NAMED:
            names += f" and {len(self.rows) - MAX_NAMED} more"
        return (
            f"The object was not found in row{'s' * (len(self.rows) > 1)} {names}; do "
            "not use the contours there. skmanifoldseg.segment gives `found` and "
            "`confidence` for every image."
        )
