"""Learn an object of your own from masks, and write own_object.png.

The leaves are drawn here. For a folder of images and masks, `sms.io.load_dataset`
gives the images and contours in one call.
"""

import numpy as np
from matplotlib.figure import Figure
from scipy.ndimage import gaussian_filter

import skmanifoldseg as sms

rng = np.random.default_rng(0)
y, x = np.mgrid[:80, :80]


def draw_leaf() -> tuple[np.ndarray, np.ndarray]:
    """Give an image of a leaf on a mottled ground, and its mask."""
    centre = complex(*rng.uniform(34, 46, 2))
    axis = rng.uniform(20, 28) * np.exp(1j * rng.uniform(-0.8, 0.8))
    place = (x + 1j * y - centre) / axis
    along, across = place.real, place.imag
    width = rng.uniform(0.4, 0.6) * (1 - along**2) * (1 - 0.4 * along)
    mask = (np.abs(along) < 1) & (np.abs(across) < width)
    ground = gaussian_filter(rng.normal(0, 2, mask.shape), 3)
    return mask + ground + rng.normal(0, 0.15, mask.shape), mask


images, masks = map(np.array, zip(*(draw_leaf() for _ in range(60)), strict=True))

contours = sms.geometry.contours_from_masks(masks[:50])
model = sms.make_segmenter(random_state=0)
model.set_params(rigid__n_steps=120, contour__n_steps=100)  # a short fit will do here
model.fit(images[:50], contours)

found = model.predict(images[50:])
found_masks = sms.geometry.contours_to_masks(found, images.shape[1:])
dice = 2 * (found_masks & masks[50:]).sum() / (found_masks.sum() + masks[50:].sum())
print(f"Dice against held-out masks: {dice:.3f}")

figure = Figure(figsize=(10, 5.4), layout="constrained")
for i, (top, bottom) in enumerate(figure.subplots(2, 4).T):
    sms.plotting.plot_overlay(
        masks[i], contours[i], points=True, title="From a mask", ax=top
    )
    sms.plotting.plot_overlay(images[50 + i], found[i], title="Predicted", ax=bottom)
figure.savefig("own_object.png")
