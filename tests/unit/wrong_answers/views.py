import torch
import torch.nn.functional as F


def rows(kernel, n):
    return torch.stack([F.pad(kernel, (row, n - len(kernel) - row)) for row in range(n - len(kernel) + 1)])


def spread(values, kernel, stride):
    return F.conv_transpose2d(values[None], kernel[None, None], stride=stride)[0]


WRONG = {
    "matrix_1d": [lambda kernel, n: rows(kernel, n).T, lambda kernel, n: rows(kernel.flip(0), n)],
    "layer_by_unfold": [
        lambda image, kernels: kernels.flatten(1) @ F.unfold(image, kernels.shape[-1]),
        lambda image, kernels: F.conv2d(image[:1], kernels[:, :1]),
    ],
    "stamp": [
        lambda values, kernel, stride: torch.kron(values, kernel),
        lambda values, kernel, stride: spread(values, kernel.flip(0, 1), stride),
        lambda values, kernel, stride: spread(values, kernel, 1),
    ],
}
