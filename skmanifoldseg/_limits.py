"""The largest input that is accepted, well above real use."""

MAX_PIXELS = 2**26  # of one image
MAX_IMAGES = 1_000_000  # in one call
MAX_POINTS = 2_000  # of a contour that a model learns
