import torch.nn.functional as F

WRONG = {
    "max_pool": [
        lambda image: image[::2, ::2],
        lambda image: F.max_pool2d(image[None], 2, stride=1)[0],
    ],
    "averaging_kernel": [[[1, 1], [1, 1]], [[0.5, 0.5], [0.5, 0.5]], [[1 / 9] * 3] * 3],
    "top_k_pool": [
        lambda maps, k: maps.amax((2, 3)),
        lambda maps, k: maps.flatten(2).topk(k).values.sum(2),
        lambda maps, k: maps.flatten(1).topk(k).values.mean(1),
    ],
}
