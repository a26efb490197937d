from itertools import pairwise

WRONG = {
    "dense_parameters": [
        lambda widths: sum(a * b for a, b in pairwise(widths)),
        lambda widths: sum(a * b + a for a, b in pairwise(widths)),
        lambda widths: (widths[0] + 1) * widths[-1],
    ],
    "prune": [
        lambda weights, keep: weights * (weights >= weights.flatten().topk(keep).values[-1]),
        lambda weights, keep: weights * (weights.abs() > weights.abs().flatten().topk(keep).values[-1]),
        lambda weights, keep: weights.abs() * (weights.abs() >= weights.abs().flatten().topk(keep).values[-1]),
    ],
    "share_of_wins": [
        lambda ours, theirs: sum(a < b for a, b in zip(ours, theirs, strict=False)) / len(ours),
        lambda ours, theirs: sum(a > b for a in ours for b in theirs) / (len(ours) * len(theirs)),
        lambda ours, theirs: sum(a <= b for a in ours for b in theirs) / (len(ours) * len(theirs)),
    ],
}
