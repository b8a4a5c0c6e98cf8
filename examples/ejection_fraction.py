"""Measure the ejection fraction from two views, and write ejection_fraction.png.

The phantom has one view, so the second is the same beat mirrored and made narrower,
and one model serves both. With real scans, fit a model for each view.
"""

import numpy as np
from matplotlib.figure import Figure

import skmanifoldseg as sms
from skmanifoldseg import measure, plotting

SIZE, N_FRAMES = 96, 5
SPACING = {"4CH": (2.0, 2.0), "2CH": (1.8, 2.0)}  # (x, y) in mm

model = sms.make_segmenter(random_state=0)
model.set_params(rigid__n_steps=200, contour__n_steps=250)  # a short fit will do here
model.fit(*sms.datasets.make_ventricles(80, image_size=SIZE, random_state=0))

beats, true = sms.datasets.make_ventricles(
    12 * N_FRAMES, n_frames=N_FRAMES, image_size=SIZE, random_state=1
)
found = {"4CH": model.predict(beats), "2CH": model.predict(beats[..., ::-1])}
reference = {"4CH": true, "2CH": true * [-1, 1] + [SIZE - 1, 0]}


def measure_patients(outlines: dict[str, np.ndarray]) -> tuple[np.ndarray, ...]:
    """Give each patient's volumes at frames 0 and 2, and the ejection fraction."""
    volumes = measure.biplane_volume(
        outlines["4CH"], outlines["2CH"], SPACING["4CH"], SPACING["2CH"]
    )
    edv, esv = volumes[0::N_FRAMES], volumes[2::N_FRAMES]
    return edv, esv, measure.ejection_fraction(edv, esv)


edv, esv, ef = measure_patients(found)
true_ef = measure_patients(reference)[2]
print(f"First patient: EDV {edv[0]:.0f} ml, ESV {esv[0]:.0f} ml, EF {ef[0]:.0f}%")
print(f"Mean absolute error of EF: {np.abs(ef - true_ef).mean():.1f} points")

figure = Figure(figsize=(13, 4), layout="constrained")
left, middle, right = figure.subplots(1, 3)
plotting.plot_overlay(beats[0], found["4CH"][0], title="Long axis", ax=left)
left.plot(*measure.long_axis_ends(found["4CH"][0], SPACING["4CH"]).T, "w.-")
for view, spacing in SPACING.items():
    beat = found[view][:N_FRAMES]
    plotting.plot_area_curve(beat, spacing=spacing, label=view, ax=middle)
middle.legend()
plotting.plot_bland_altman(true_ef, ef, unit="EF, %", ax=right)
figure.savefig("ejection_fraction.png")
