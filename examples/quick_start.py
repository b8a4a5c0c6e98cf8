"""Fit on ultrasound phantoms, score on new ones, and draw the result.

Usage: python quick_start.py [PICTURE.png]
"""

import sys

import numpy as np
from matplotlib.figure import Figure

import skmanifoldseg as sms

images, contours = sms.datasets.make_ventricles(200, random_state=0)
new_images, new_contours = sms.datasets.make_ventricles(50, random_state=1)

model = sms.make_segmenter(random_state=0, verbose=True)
model.set_params(rigid__n_steps=400, contour__n_steps=500)  # a short fit will do here
model.fit(images, contours)

mean_contours = np.broadcast_to(contours.mean(axis=0), new_contours.shape)
print(f"Held-out Dice: {model.score(new_images, new_contours):.3f}")
print(f"  rigid stage: {model[:-1].score(new_images, new_contours):.3f}")
print(f" mean contour: {sms.metrics.dice_score(new_contours, mean_contours):.3f}")

figure = Figure(figsize=(10, 5), layout="constrained")
shown = zip(new_images, new_contours, model.predict(new_images), strict=True)
for ax, (image, true, found) in zip(figure.subplots(2, 4).flat, shown, strict=False):
    sms.plotting.plot_overlay(image, found, reference=true, ax=ax)
figure.axes[0].legend(loc="upper left", fontsize="small")
path = sys.argv[1] if len(sys.argv) > 1 else "demo.png"
figure.savefig(path)
print(f"Wrote {path}")
