"""A MONAI U-Net, the convolutional network to compare with."""

import numpy as np
import torch
import torch.nn.functional as F
from monai.losses import DiceCELoss
from monai.networks.nets import UNet
from scipy import ndimage

SIDE, BATCH_SIZE = 192, 8


def _resized(images: list[np.ndarray]) -> torch.Tensor:
    planes = (torch.tensor(image, dtype=torch.float32)[None, None] for image in images)
    return torch.cat([F.interpolate(x, (SIDE, SIDE), mode="area") for x in planes])


def _standardised(images: list[np.ndarray]) -> torch.Tensor:
    return F.instance_norm(_resized(images))


def _augmented(pairs: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """Turn, scale and shift images with their masks, and vary their gain."""
    angle, zoom, x, y, gain = 2 * torch.rand(5, len(pairs)) - 1
    cos, sin = (0.2 * zoom).exp() * torch.stack([(angle / 4).cos(), (angle / 4).sin()])
    poses = torch.stack([cos, -sin, 0.15 * x, sin, cos, 0.15 * y], 1).view(-1, 2, 3)
    grid = F.affine_grid(poses, list(pairs.shape), align_corners=False)
    moved = F.grid_sample(pairs, grid, padding_mode="border", align_corners=False)
    return moved[:, :1] * (0.3 * gain).exp().view(-1, 1, 1, 1), moved[:, 1:]


def fit_unet(images: list[np.ndarray], masks: list[np.ndarray], n_steps: int) -> UNet:
    """Train with AdamW and linear decay, on Dice plus cross-entropy."""
    torch.manual_seed(0)
    pairs = torch.cat([_standardised(images), _resized(masks)], 1)
    net = UNet(
        2, 1, 1, (16, 32, 64, 128, 256), (2, 2, 2, 2), num_res_units=2, norm="batch"
    ).to(memory_format=torch.channels_last)
    optimizer = torch.optim.AdamW(net.parameters(), 4e-3)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, n_steps)
    loss = DiceCELoss(sigmoid=True)
    for _ in range(n_steps):
        inputs, targets = _augmented(pairs[torch.randint(len(pairs), (BATCH_SIZE,))])
        optimizer.zero_grad()
        loss(net(inputs), targets).backward()
        optimizer.step()
        schedule.step()
    return net.eval()


@torch.no_grad()
def predict_masks(net: UNet, images: list[np.ndarray]) -> list[np.ndarray]:
    """Give the largest component of each prediction, at its image's size."""
    masks = []
    for image in images:
        logits = F.interpolate(
            net(_standardised([image])), image.shape, mode="bilinear"
        )
        labels, _ = ndimage.label(logits[0, 0].numpy() > 0)
        largest = np.bincount(labels.ravel(), minlength=2)[1:].argmax() + 1
        masks.append(labels == largest)
    return masks
