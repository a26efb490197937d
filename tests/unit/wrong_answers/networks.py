from torch import nn

WRONG = {
    "dropout": [
        lambda x, draws, p, training: x * (draws >= p) if training else x,
        lambda x, draws, p, training: x * (draws >= p) / (1 - p),
        lambda x, draws, p, training: x * (draws < p) / (1 - p) if training else x,
        lambda x, draws, p, training: x * (draws >= p) / p if training else x,
    ],
    "receptive_field": [
        lambda sizes, strides: 1 + sum(size - 1 for size in sizes),
        lambda sizes, strides: 1 + sum((size - 1) * stride for size, stride in zip(sizes, strides, strict=True)),
    ],
    "max_head": [
        lambda channels, classes: nn.Sequential(nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(channels, classes)),
        lambda channels, classes: nn.Sequential(nn.AdaptiveMaxPool2d(1), nn.Linear(channels, classes)),
        lambda channels, classes: nn.Sequential(nn.MaxPool2d(2), nn.Flatten(), nn.Linear(channels, classes)),
    ],
}
