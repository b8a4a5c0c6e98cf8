"""MONAI's U-Net, trained in torch and run through ONNX Runtime."""

import warnings
from time import process_time
from typing import Any, Self

import numpy as np
import onnxruntime
import torch
import torch.nn.functional as F
from monai.losses import DiceCELoss
from monai.networks.nets import UNet
from skimage.measure import find_contours

from skmanifoldseg.geometry import points_along, signed_area

BATCH_SIZE, LEARNING_RATE, N_POINTS = 8, 4e-3, 128


def _resized(images: list[np.ndarray], side: int) -> torch.Tensor:
    # Resizing is quickest in uint8.
    planes = (torch.from_numpy(image)[None, None] for image in images)
    return torch.cat(
        [F.interpolate(x, side, mode="bilinear", antialias=True) for x in planes]
    ).float()


def _augmented(pairs: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """Turn, scale and shift images with their masks, and vary their gain."""
    angle, zoom, x, y, gain = 2 * torch.rand(5, len(pairs)) - 1
    cos, sin = (0.2 * zoom).exp() * torch.stack([(angle / 4).cos(), (angle / 4).sin()])
    poses = torch.stack([cos, -sin, 0.15 * x, sin, cos, 0.15 * y], 1).view(-1, 2, 3)
    grid = F.affine_grid(poses, list(pairs.shape), align_corners=False)
    moved = F.grid_sample(pairs, grid, padding_mode="border", align_corners=False)
    return moved[:, :1] * (0.3 * gain).exp().view(-1, 1, 1, 1), moved[:, 1:]


def _train(pairs: torch.Tensor, seconds: float) -> UNet:
    """Train on Dice plus cross-entropy, with a rate that falls to zero in time."""
    net = UNet(
        2, 1, 1, (16, 32, 64, 128, 256), (2, 2, 2, 2), num_res_units=2, norm="batch"
    ).to(memory_format=torch.channels_last)
    optimizer = torch.optim.AdamW(net.parameters(), LEARNING_RATE, fused=True)
    loss = DiceCELoss(sigmoid=True)
    start, budget = process_time(), seconds * torch.get_num_threads()
    while (done := (process_time() - start) / budget) < 1:
        optimizer.param_groups[0]["lr"] = LEARNING_RATE * (1 - done)
        inputs, targets = _augmented(pairs[torch.randint(len(pairs), (BATCH_SIZE,))])
        optimizer.zero_grad()
        loss(net(inputs), targets).backward()
        optimizer.step()
    return net.eval()


def _outline(logits: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Give the border of the largest region, in the pixels of its image."""
    rings = find_contours(np.pad(logits, 1, constant_values=-1e3), 0)
    if not rings:
        return np.zeros((N_POINTS, 2))
    ring = max(rings, key=lambda ring: abs(signed_area(ring)))
    points = points_along(ring, np.arange(N_POINTS) / N_POINTS)
    return ((points - 0.5) * np.divide(shape, logits.shape) - 0.5)[:, ::-1]


class UNetPeer:
    """Learns from the masks of uint8 grey images, for `seconds` on each core."""

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds

    def fit(self, images: list[np.ndarray], masks: list[np.ndarray]) -> Self:
        """Train the network, and keep it as an ONNX graph."""
        torch.manual_seed(0)
        # Small objects need the larger input.
        self.side = 128 if np.mean([mask.mean() for mask in masks]) > 0.04 else 192
        planes = F.instance_norm(_resized(images, self.side))
        labels = _resized([mask * np.uint8(255) for mask in masks], self.side) / 255
        net = _train(torch.cat([planes, labels], 1), self.seconds)
        with warnings.catch_warnings(action="ignore"):
            program: Any = torch.onnx.export(
                net.to(memory_format=torch.contiguous_format),
                (planes[:2],),
                input_names=["x"],
                dynamic_shapes=({0: "n"},),
                verbose=False,
            )
        self.graph = program.model_proto.SerializeToString()
        return self

    def predict(self, images: list[np.ndarray]) -> np.ndarray:
        """Give the contour in each image."""
        if not hasattr(self, "session"):
            options = onnxruntime.SessionOptions()
            options.intra_op_num_threads = torch.get_num_threads()
            self.session = onnxruntime.InferenceSession(self.graph, options)
        contours = []
        # One image at a time stays in the cache, and is as quick as a batch.
        for image in images:
            plane = F.instance_norm(_resized([image], self.side)).numpy()
            logits = self.session.run(None, {"x": plane})[0][0, 0]
            contours.append(_outline(logits, image.shape))
        return np.array(contours)
