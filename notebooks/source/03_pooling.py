# %% [markdown]
# # 03 · Pooling and stride
#
# **A small bear stands in the corner of a large photo. Will the network notice?**
#
# A photo has tens of thousands of pixels, and the answer "bear" is one number. On the way, a network must throw nearly
# everything away, and **pooling** is how it chooses what to keep. By the end you will be able to:
#
# - compute max and average pooling, and say how each differs from a stride;
# - turn a map of any size into a fixed list of numbers;
# - draw a map of *where* a real network sees a bear;
# - say, from measurements, when the choice of pooling matters and when it doesn't.
#
# Allow about 50 minutes. The first run downloads 47 MB of weights.

# %%
import random

import numpy as np
import pandas as pd
import torch
import torch.nn.functional as F
from PIL import ImageOps
from sklearn.linear_model import RidgeCV
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from torch.utils.flop_counter import FlopCounterMode

from convbook import finding
from convbook.bodies import load_body, normaliser
from convbook.crops import to_batch
from convbook.datasets import load_bears, load_digits, load_landscapes
from convbook.exercises import check
from convbook.plots import show, show_images, subplots
from convbook.scenes import SIDE, paste_bear, random_scene
from convbook.widgets.bear import BearScene
from convbook.widgets.pooling import PoolingExplorer

# %% [markdown]
# ## 1. Keep one number in four
#
# Cut a feature map into 2 × 2 windows that don't overlap. **Max pooling** keeps the largest number in each, and
# **average pooling** keeps their mean. Neither has any weights.
#
# **Predict:** what does each make of the top right window, which holds 0, 0, 0 and 8?

# %%
grid = torch.tensor([[1.0, 3, 0, 0], [2, 6, 0, 8], [5, 5, 1, 0], [5, 5, 2, 1]])


def pool(image, summarise):
    height, width = image.shape
    rows = [[summarise(image[r : r + 2, c : c + 2]) for c in range(0, width - 1, 2)] for r in range(0, height - 1, 2)]
    return torch.tensor(rows)


show_images(
    {"feature map": grid, "max pooling": pool(grid, torch.max), "average pooling": pool(grid, torch.mean)},
    "A 4 by 4 grid. Its lone 8 is the highest value after max pooling, but its block of 5s wins after averaging.",
    scale="signed",
    limit=8,
    numbers=True,
    size=1.9,
)

# %% tags=["nbval-check-output"]
finding("ours matches F.max_pool2d", torch.equal(pool(grid, torch.max), F.max_pool2d(grid[None], 2)[0]))
finding("ours matches F.avg_pool2d", torch.equal(pool(grid, torch.mean), F.avg_pool2d(grid[None], 2)[0]))

# %% [markdown]
# 8 and 2. By the maximum, that lone 8 is the strongest thing in the map; by the average, the block of 5s is. The two
# ask different questions: **is the feature here at all?** and **how much of it is here?** In symbols,
#
# $$y_{i,j} = \max_{a,b \in \{0,1\}} x_{2i+a,\,2j+b} \qquad\qquad y_{i,j} = \frac{1}{4} \sum_{a,b \in \{0,1\}} x_{2i+a,\,2j+b}$$
#
# With several channels, each is pooled on its own. Below is a map with three strong responses. Point at an output to
# see which value won. Then move the input right by one pixel: which of the three stay in the same output?

# %%
responses = torch.randint(3, (8, 8), generator=torch.Generator().manual_seed(0)).float()
responses[0, 2], responses[3, 4], responses[6, 1] = 9, 8, 7
PoolingExplorer(responses)

# %% [markdown]
# The 9 and the 8 stay, since they move within their windows. The 7 crosses a border. So pooling forgets *exactly* where
# a feature was, but only some of the time. Now keep the **first of each window** and move the input again: strong
# responses appear and vanish. That is what a stride of 2 does.
#
# ### Exercise 1: pool without a loop
#
# Write 2 × 2 max pooling for an image with even sides, with no loop and no `F.max_pool2d`.


# %% tags=["exercise"]
def max_pool(image):
    return ...


check("max_pool", max_pool)

# %% [markdown]
# <details><summary>Hint</summary>
#
# `image.view(height // 2, 2, width // 2, 2)` gives each window two axes of its own. `.amax(dim=(..., ...))` takes the
# maximum over several axes.
#
# </details>
# <details><summary>Solution</summary>
#
# ```python
# def max_pool(image):
#     height, width = image.shape
#     return image.view(height // 2, 2, width // 2, 2).amax(dim=(1, 3))
# ```
#
# </details>
#
# ## 2. Pooling or stride?
#
# Lesson 01 had another way to halve a map: a convolution with stride 2. Here are the three ways, each with the same
# kernel for vertical edges and a ReLU, on a handwritten digit.
#
# **Predict:** all three give a 14 × 14 map. Will they hold the same numbers?

# %%
digits = load_digits()[0][:1000]
vertical = torch.tensor([[-1.0, 0, 1]] * 3)[None, None]


def edges(images, stride=1):
    return F.conv2d(images, vertical, stride=stride, padding=1).relu()


halvings = {
    "max pooling": lambda images: F.max_pool2d(edges(images), 2),
    "average pooling": lambda images: F.avg_pool2d(edges(images), 2),
    "stride 2": lambda images: edges(images, stride=2),
}
show_images(
    {"digit": digits[0], "edges, 28 × 28": edges(digits[0])}
    | {name: halve(digits[0]) for name, halve in halvings.items()},
    "A digit's edges, halved in three ways. Max pooling thickens them, averaging softens them and a stride thins them.",
    scale=["grey"] + ["signed"] * 4,
    limit=3,
)

# %% tags=["nbval-check-output"]
by_max, by_average, by_stride = (halve(digits) for halve in halvings.values())
finding(
    "the shapes are the same, and the values are not", by_max.shape == by_stride.shape and not by_max.equal(by_stride)
)
finding("a stride keeps the first of each window", torch.allclose(by_stride, edges(digits)[..., ::2, ::2], atol=1e-5))

# %% [markdown]
# No. Pooling looks at all four values before it chooses, while a stride never computes three of them.
#
# A 7 is still a 7 if it moves by one pixel, so we would like the map to change little. Let us move 1,000 digits and
# measure the change, as a share of the map's total. We also count the arithmetic in each convolution.
#
# **Predict:** which of the three changes most?


# %%
def change_when_moved(halve):
    before, after = halve(digits), halve(digits.roll(1, dims=-1))
    return 100 * (after - before).abs().sum((1, 2, 3)) / before.sum((1, 2, 3))


def operations(halve):
    with FlopCounterMode(display=False) as counter:
        halve(digits[:1])
    return counter.get_total_flops()


changes = {name: change_when_moved(halve) for name, halve in halvings.items()}
pd.DataFrame(
    {
        "median change": {name: f"{each.median():.0f}%" for name, each in changes.items()},
        "middle half of the digits": {
            name: f"{each.quantile(0.25):.0f}% to {each.quantile(0.75):.0f}%" for name, each in changes.items()
        },
        "operations": {name: f"{operations(halve):,}" for name, halve in halvings.items()},
    }
)

# %% tags=["nbval-check-output"]
least, middle, most = sorted(changes, key=lambda name: changes[name].median())
finding("max pooling changes least, and the stride most", (least, most) == ("max pooling", "stride 2"))
finding("even max pooling changes by over 25%", changes["max pooling"].median() > 25)
finding(
    "the stride does a quarter of the work", 4 * operations(halvings["stride 2"]) == operations(halvings["max pooling"])
)

# %% [markdown]
# The stride. (A change can pass 100%, since a moved edge counts both where it left and where it arrived.) But notice
# how large all three changes are. You will often read that pooling makes a network *invariant*
# to small moves; one layer of it only softens them.
#
# If pooling is steadier, why do most newer networks shrink their maps by stride?
#
# - **It costs a quarter as much**, and the saving can be spent on more channels or layers.
# - **It can learn how to summarise.** Our kernel was fixed. A trained one can blur, sharpen or combine channels as it
#   goes, while pooling always does the same thing.
#
# That is a trade, not a law. Lesson 04 trains both, and measures it.
#
# ### Exercise 2: pooling as a convolution
#
# One kind of pooling *is* a convolution with stride 2. Write the kernel that gives 2 × 2 average pooling.

# %% tags=["exercise"]
averaging_kernel = ...  # torch.tensor([[...], [...]])

check("averaging_kernel", averaging_kernel)

# %% [markdown]
# <details><summary>Hint</summary>
#
# Look at the formula for average pooling. What is each pixel multiplied by?
#
# </details>
# <details><summary>Solution</summary>
#
# ```python
# averaging_kernel = torch.full((2, 2), 1 / 4)
# ```
#
# No kernel gives max pooling: a maximum is not a weighted sum.
#
# </details>
#
# ## 3. Pool the whole map
#
# At the end of a network we want one list of numbers, with no rows or columns left. **Global pooling** uses a single
# window as large as the map, so each channel becomes one number, whatever the size of the photo. We can take the
# average, the maximum, or both. Both, joined into one list, is **concat pooling**, the default in the training library
# fastai.


# %%
def global_average(maps):
    return maps.mean(dim=(2, 3))


def global_max(maps):
    return maps.amax(dim=(2, 3))


def concat_pool(maps):
    return torch.cat([global_max(maps), global_average(maps)], dim=1)


for side in (7, 20):
    noise = torch.rand(1, 512, side, side)  # (images, channels, rows, columns)
    print(
        tuple(noise.shape), "→ average", tuple(global_average(noise).shape), "concat", tuple(concat_pool(noise).shape)
    )

# %% [markdown]
# As ready-made layers these go by the name *adaptive* pooling, since the window adapts to the map. Here is fastai's:

# %%
from fastai.layers import AdaptiveConcatPool2d

theirs = AdaptiveConcatPool2d()(noise).flatten(1)
theirs.shape

# %% tags=["nbval-check-output"]
finding("ours matches fastai's AdaptiveConcatPool2d", torch.allclose(concat_pool(noise), theirs, atol=1e-5))

# %% [markdown]
# ### Exercise 3: between the two
#
# Return the mean of the `k` largest values in each map, with the shape (images, channels). With `k = 1` that is max
# pooling, and with every value it is average pooling.


# %% tags=["exercise"]
def top_k_pool(maps, k):
    return ...


check("top_k_pool", top_k_pool)

# %% [markdown]
# <details><summary>Hint</summary>
#
# `maps.flatten(2)` joins rows and columns into one last axis, and `.topk(k).values` works along the last axis.
#
# </details>
# <details><summary>Solution</summary>
#
# ```python
# def top_k_pool(maps, k):
#     return maps.flatten(2).topk(k).values.mean(dim=2)
# ```
#
# </details>
#
# ## 4. The small bear in the corner
#
# Time for a real network. **ResNet-18** has been trained on ImageNet, a million photos in 1,000 classes. Its
# convolutions turn a 224 × 224 photo into 512 maps of 7 × 7. It then averages each map, and a last dense layer, `fc`,
# gives a score for each class. **Softmax** turns those scores into probabilities that add up to 1.
#
# We skip the averaging, and ask that last layer about each of the 49 places separately. Adding up ImageNet's four kinds
# of bear gives a map of "is there a bear here?"

# %%
resnet = load_body("resnet18.tv_in1k", classifier=True).to(memory_format=torch.channels_last)  # a faster layout
normalise = normaliser(resnet)  # scales the pixels as they were in training
BEAR_CLASSES = [294, 295, 296, 297]  # brown, black, polar and sloth bears


@torch.no_grad()
def last_maps(scenes):
    return resnet.forward_features(normalise(to_batch(scenes)))


@torch.no_grad()
def bear_maps(maps):
    scores = resnet.fc(maps.permute(0, 2, 3, 1))  # channels last, so that fc reads the 512 numbers of each place
    return scores.softmax(dim=-1)[..., BEAR_CLASSES].sum(dim=-1)


# %% [markdown]
# The bears and landscapes below are real photos, but the scenes are **composed**: we paste one onto the other. Drag the
# bear about, or click the scene and use the arrow keys.
#
# **Predict**, then try: as the bear shrinks, which falls first, the map's average or its maximum? Then make it
# 56 px wide, and drag it into a corner.

# %%
BearScene(lambda scene: bear_maps(last_maps([scene]))[0])

# %% [markdown]
# The average. A small bear lights only a few of the 49 places, and the empty ones outvote it. The maximum holds on
# longer, until the network no longer recognises the bear anywhere.
#
# **Predict:** the kernels are the same everywhere, so should the corner make any difference? We put a 56 px bear in nine
# positions, and average the map's maximum over both bears and all seven landscapes.

# %%
landscapes, bears = load_landscapes(), load_bears()
views = [ImageOps.fit(landscape, (SIDE, SIDE)) for landscape in landscapes]


def peaks_at(centre):
    return bear_maps(last_maps([paste_bear(view, bear, 56, centre) for view in views for bear in bears])).amax(
        dim=(1, 2)
    )


peaks = torch.stack([peaks_at((row, column)) for row in (28, 112, 196) for column in (28, 112, 196)])
by_position = peaks.mean(dim=1).view(3, 3)
show_images(
    {"by the bear's position": by_position},
    "A 3 by 3 grid of mean scores, which differ widely.",
    scale="heat",
    limit=1,
    numbers=True,
    size=2,
)
print(f"Single scenes in the middle score from {peaks[4].min():.2f} to {peaks[4].max():.2f}.")

# %% tags=["nbval-check-output"]
finding("the position moves the mean score by over 0.2", by_position.max() - by_position.min() > 0.2)
finding("the middle is not the best place to be seen", by_position.argmax() != 4)

# %% [markdown]
# It does, but there is no simple rule about corners: here one is the easiest position, and others are the hardest. Each
# place in the map has a receptive field as large as the scene, so the answer depends on all that surrounds the bear,
# whether that is plain sky, busy leaves or padding. One position can give anything from no to yes.
#
# As for the pooling, the widget makes the usual argument for the maximum, and it is convincing. Let us see whether it
# is right.
#
# ## 5. Measure it
#
# From each of our seven landscapes (some are close-ups of plants) we cut 100 random views. Half stay empty, and the
# rest get a bear of one of five widths, in a random place. Running all 700 through the network takes a few moments.

# %%
SEED, WIDTHS = 0, [24, 40, 56, 80, 160]
chance = random.Random(SEED)

place, width = np.array([(n, each) for n in range(len(landscapes)) for each in [0] * 50 + WIDTHS * 10]).T
scenes = [random_scene(landscapes[n], bears, each, chance) for n, each in zip(place, width)]
maps = torch.cat([last_maps(scenes[start : start + 14]) for start in range(0, len(scenes), 14)])

examples = [np.flatnonzero((place == n) & (width == each))[0] for n, each in enumerate([0, *WIDTHS])]
show_images(
    [scenes[n] for n in examples],
    "Six composed scenes: one empty, and five with a bear that grows from a speck to most of the picture.",
    titles=["no bear", *(f"{each} px" for each in WIDTHS)],
    columns=3,
    size=2.2,
)
maps.shape

# %% [markdown]
# We judge each score in two ways. The obvious way is to say "bear" when it is over 0.5, and count the bears found. But
# 0.5 is our choice, and might suit one score better than another. The **AUC** needs no threshold: it is the chance that
# a scene with a bear scores higher than one without. An AUC of 0.5 is guessing, and 1 is perfect.
#
# We compute both within each landscape, and plot their mean, with a bar for the range across the seven.


# %%
def found(has_bear, scores):
    return (scores[has_bear] > 0.5).mean()


def by_width(measure, scores):
    """A row for each width, and a column for each landscape. Each sets those bears against the empty scenes."""
    groups = [[(place == n) & np.isin(width, [0, each]) for n in range(len(landscapes))] for each in WIDTHS]
    return np.array([[measure(width[group] > 0, scores[group]) for group in row] for row in groups])


def plot_by_width(axes, results, **labels):
    for n, (name, result) in enumerate(results.items()):
        across, mean = np.arange(len(WIDTHS)) + 0.1 * (n - 0.5 * (len(results) - 1)), result.mean(1)
        (line,) = axes.plot(across, mean, marker="osD"[n], markersize=4, label=name)
        axes.vlines(across, result.min(1), result.max(1), line.get_color(), alpha=0.4, linewidth=3)
    axes.set_xticks(range(len(WIDTHS)), WIDTHS)
    axes.set(xlabel="bear's width in pixels (composed scenes)", **labels)
    axes.legend(loc="lower right")


one_channel = bear_maps(maps)[:, None]
pooled = {"average": global_average(one_channel).numpy()[:, 0], "max": global_max(one_channel).numpy()[:, 0]}
shares = {name: by_width(found, scores) for name, scores in pooled.items()}
aucs = {name: by_width(roc_auc_score, scores) for name, scores in pooled.items()}

figure, (left, right) = subplots(1, 2)
plot_by_width(left, shares, title="Pooled bear map, over 0.5", ylabel="share of bears found")
plot_by_width(right, aucs, title="Pooled bear map, any threshold", ylabel="AUC")
left.legend(loc="upper left")
right.axhline(0.5, color="black", linestyle="--", linewidth=1)
right.text(4, 0.51, "guessing", ha="right")
show(figure, "Over a threshold of 0.5, the maximum finds far more bears than the average. Their AUC curves coincide.")

for name, scores in pooled.items():
    print(
        f"{name:8} mean score: {scores[width == 0].mean():.3f} with no bear, {scores[width == 56].mean():.3f} at 56 px"
    )

# %% tags=["nbval-check-output"]
at_80 = WIDTHS.index(80)
finding("over 0.5, the maximum finds most 80 px bears", shares["max"][at_80].mean() > 0.5)
finding("and the average finds under a tenth of them", shares["average"][at_80].mean() < 0.1)
finding("yet their AUCs are within 0.05 at every width", np.abs((aucs["max"] - aucs["average"]).mean(1)).max() < 0.05)

# %% [markdown]
# On the left, max pooling wins by a mile. On the right, the win has gone. Look at the printed means: averaging does
# make a small bear's score tiny, but it makes an empty scene's score tinier still. **The bear is diluted, but not
# lost.** The average only needed a lower threshold.
#
# A trained network picks its own threshold. So the real test is to train a **head**, a last layer, on each kind of
# pooling of all 512 maps. Ours is a ridge regression (a linear regression that keeps its weights small), trained to
# give 1 for a bear and 0 for none. It learns from six landscapes, choosing its own setting from those alone, and is
# tested on the seventh. Each landscape takes a turn.
#
# **Predict:** which head will find the smallest bears?


# %%
def on_unseen_landscapes(features, target):
    predictions = np.zeros(len(target))
    for n in range(len(landscapes)):
        head = make_pipeline(StandardScaler(), RidgeCV(alphas=[10, 100, 1000, 10_000]))
        predictions[place == n] = head.fit(features[place != n], target[place != n]).predict(features[place == n])
    return predictions


poolings = {"average": global_average, "max": global_max, "concat": concat_pool}
features = {name: pooling(maps).numpy() for name, pooling in poolings.items()}
trained = {name: by_width(roc_auc_score, on_unseen_landscapes(each, width > 0)) for name, each in features.items()}

figure, axes = subplots(size=(5.5, 3))
plot_by_width(axes, trained, title="Trained heads, on landscapes that they never saw", ylabel="AUC")
show(figure, "The three heads' curves lie close together, well inside the range between landscapes.")
pd.DataFrame({name: auc.mean(1) for name, auc in trained.items()}, [f"{each} px" for each in WIDTHS]).T.round(2)

# %% tags=["nbval-check-output"]
means = np.array([auc.mean(1) for auc in trained.values()])
finding("the max head never leads the average head by 0.05", (means[1] - means[0]).max() < 0.05)
finding("at 24 px, landscapes differ more than heads do", np.ptp(trained["average"][0]) > np.ptp(means[:, 0]))
finding("at 40 px, every head beats the pooled bear map", means[:, 1].min() > aucs["max"][1].mean())

# %% [markdown]
# None stands out. The folklore says that averaging loses small objects, and here it does not: what matters is the
# bear's size, the landscape, and having a head trained for the job. A head can simply multiply a diluted signal back up.
#
# Don't stretch this too far. We have only two bears, and the heads met both in training. Our maps have just 49 places;
# in a huge image with a tiny target, such as a tumour on a microscope slide, the noise of thousands of empty places
# could drown an average.
#
# ### Where averaging has the edge
#
# Now ask the other question: not *is there a bear?* but *how much bear is there?* We train the same heads to predict
# the share of the scene that the bear's square covers.

# %%
area = 100 * (width / SIDE) ** 2
misses = {name: np.abs(on_unseen_landscapes(each, area) - area) for name, each in features.items()}
misses["always 0"] = area
area_errors = pd.DataFrame(misses).groupby(place + 1).mean().rename_axis("landscape")
print("Mean error in the bear's area, in percentage points of the scene:")
area_errors.T.assign(mean=area_errors.mean()).round(1)

# %% tags=["nbval-check-output"]
finding("averaging judges the area better than the maximum", area_errors["average"].mean() < area_errors["max"].mean())

# %% [markdown]
# None of the heads is precise: always answering 0 is not much worse. But the average is ahead of the maximum overall,
# though not on every landscape. A bigger bear lights more places, which an average counts and a maximum ignores.
#
# Concat pooling hands the head both, and stays close to the better one, or beats it, on both questions. That is cheap
# insurance when you don't know beforehand which question matters.
#
# ## Recap
#
# - Max pooling asks whether a feature is present, and average pooling asks how much of it there is.
# - A stride of 2 gives the same shape for a quarter of the work, and is more sensitive to small moves.
# - Global pooling makes one number of each channel, for a photo of any size.
# - Averaging dilutes a small object. That ruins a fixed threshold, but a trained head can make up for it.
# - A convincing picture is not a measurement.
#
# ## Review questions
#
# <details><summary>1. A 64 × 56 × 56 map (channels first) goes through 2 × 2 max pooling. What comes out, and how many weights did that take?</summary>
#
# 64 × 28 × 28, and none.
#
# </details>
# <details><summary>2. One place in a 7 × 7 map holds 0.98, and the rest hold 0. What do the two global poolings give?</summary>
#
# The maximum is 0.98, and the average is 0.98 / 49 = 0.02.
#
# </details>
# <details><summary>3. You want to estimate how much of a leaf is diseased. Which global pooling?</summary>
#
# Average, since the question is "how much". To flag a leaf with any spot at all, the maximum is the natural start. If
# in doubt, use both and measure.
#
# </details>
# <details><summary>4. Why test on a whole unseen landscape, and not on a random seventh of the scenes?</summary>
#
# Views of one landscape overlap. A head could learn what its empty views look like, and score well without being any
# use in a new place.
#
# </details>
#
# ## Further reading
#
# - Springenberg and others, [Striving for simplicity](https://arxiv.org/abs/1412.6806): strides in place of pooling.
# - Zhang, [Making convolutional networks shift-invariant again](https://arxiv.org/abs/1904.11486).
# - Zhou and others, [Learning deep features for discriminative localization](https://arxiv.org/abs/1512.04150): the
#   idea behind our bear map.
#
# Next: lesson 04 puts the parts together, and trains a whole network.
