"""Fit on ultrasound phantoms, outline new ones, and look at the least sure result."""

from matplotlib.figure import Figure

import skmanifoldseg as sms

images, contours = sms.datasets.make_ventricles(200, random_state=0)
new_images, new_contours = sms.datasets.make_ventricles(50, random_state=1)

model = sms.make_segmenter(random_state=0, verbose=True)
model.set_params(rigid__n_steps=400, contour__n_steps=500)  # a short fit will do here
model.fit(images, contours)
print(f"Held-out Dice: {model.score(new_images, new_contours):.3f}")

result = sms.segment(model, new_images)
i = result.confidence.argmin()
ax = Figure().subplots()
ax.set_title(f"The least confident of 50: {result.confidence[i]:.2f}")
sms.plotting.plot_overlay(
    new_images[i], result.contours[i], reference=new_contours[i], ax=ax
)
ax.figure.savefig("quick_start.png")
