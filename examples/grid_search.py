"""Tune by cross-validation, with each patient's frames in one fold."""

import numpy as np
from sklearn.model_selection import GridSearchCV, GroupKFold

import skmanifoldseg as sms

images, contours = sms.datasets.make_ventricles(
    60, n_frames=2, image_size=64, random_state=0
)
patients = np.arange(len(images)) // 2

model = sms.make_segmenter(random_state=0)
model.set_params(rigid__n_steps=40, contour__n_steps=20)  # far too short for real use
grid = {"landmarks__max_landmarks": [4, 32]}
search = GridSearchCV(model, grid, cv=GroupKFold(2))
search.fit(images, contours, groups=patients)

results = search.cv_results_
for params, dice in zip(results["params"], results["mean_test_score"], strict=True):
    print(f"{params}: Dice {dice:.3f}")
print(f"Best: {search.best_params_}")
