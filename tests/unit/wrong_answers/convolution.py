import torch.nn.functional as F


def conv(image, kernel, **geometry):
    return F.conv2d(image[None, None], kernel[None, None], **geometry)[0, 0]


WRONG = {
    "shift_right": [[[0, 0, 0], [0, 0, 1], [0, 0, 0]], [[0, 1, 0], [0, 0, 0], [0, 0, 0]], [[1]]],
    "output_size": [
        lambda n, k, s, p, d: (n + p - d * (k - 1) - 1) // s + 1,
        lambda n, k, s, p, d: (n + 2 * p - d * (k - 1) - 1) / s + 1,
        lambda n, k, s, p, d: (n + 2 * p - d * k) // s + 1,
    ],
    "strided_convolve": [
        lambda image, kernel, stride, padding: conv(image, kernel, padding=padding),
        lambda image, kernel, stride, padding: conv(image, kernel, stride=stride),
        lambda image, kernel, stride, padding: conv(image, kernel.flip(0, 1), stride=stride, padding=padding),
    ],
    "convolve_channels": [
        lambda image, kernels: conv(image[0], kernels[0]),
        lambda image, kernels: conv(image.sum(0), kernels.sum(0)),
        lambda image, kernels: F.conv2d(image, kernels[None])[0] / len(image),
    ],
}
