"""Learn a manifold of shapes without images or torch, and write manifold.png."""

import numpy as np
from matplotlib.figure import Figure

import skmanifoldseg as sms

_, contours = sms.datasets.make_ventricles(350, image_size=32, random_state=0)
contours, new_contours = contours[:300], contours[300:]

selector = sms.LarsLandmarkSelector(max_landmarks=16).fit(contours)
manifold = selector.manifold_
print(f"{manifold.n_patches_} patches of dimension {manifold.n_components_}")

places = manifold.transform(new_contours)  # a patch index, then chart coordinates
restored = manifold.inverse_transform(places)
print(
    f"Dice of restored new shapes: {sms.metrics.dice_score(new_contours, restored):.3f}"
)

figure = Figure(figsize=(11, 5), layout="constrained")
left, right = figure.subplots(1, 2)
sms.plotting.plot_atlas(selector, ax=left)

# Walk through the first patch, along the first axis of its chart.
members = places[places[:, 0] == 0]
walk = np.zeros((7, places.shape[1]))
walk[:, 1] = np.linspace(members[:, 1].min(), members[:, 1].max(), len(walk))
for contour in manifold.inverse_transform(walk):
    right.fill(*contour.T, alpha=0.25, edgecolor="black")
right.set(title="Along one chart axis", aspect="equal")
right.invert_yaxis()
figure.savefig("manifold.png")
