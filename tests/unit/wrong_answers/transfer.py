import math

import torch

WRONG = {
    "nearest_photo": [
        lambda z, row: torch.cosine_similarity(z, z[row][None]).argmax(),
        lambda z, row: (z - z[row]).norm(dim=1).argsort()[1],
        lambda z, row: (z @ z[row]).argmax(),
        lambda z, row: torch.cosine_similarity(z, z[row][None]).argmin(),
    ],
    "frozen_features": [
        lambda body, photos: body(photos).detach(),
        lambda body, photos: body.requires_grad_(False)(photos),
        lambda body, photos: body.eval()(photos),
    ],
    "average_views": [
        lambda scores: scores.mean(0).softmax(1),
        lambda scores: scores.softmax(2).sum(0),
        lambda scores: scores.softmax(1).mean(0),
    ],
    "photos_needed": [
        lambda p, margin: round(1.96**2 * p * (1 - p) / margin**2),
        lambda p, margin: math.ceil(1.96 * p * (1 - p) / margin**2),
        lambda p, margin: math.ceil(1.96**2 * p * (1 - p) / margin),
    ],
}
