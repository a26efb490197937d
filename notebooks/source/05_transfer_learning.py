# %% [markdown]
# # 05 · Transfer learning, two ways
#
# **You have a few hundred photos and a laptop. How do you get a good classifier, and how long need it take?**
#
# You borrow most of a network that has already learned from a million photos, and train only its last layer. That is
# **transfer learning**. There are two ways to run it, and one can be many times faster than the other. By the end of
# this lesson you will be able to:
#
# - turn photos into feature vectors, and see what those vectors know;
# - train a classifier with augmentation in the loop (mode 1), or on features computed once (mode 2);
# - freeze a network so that it really does not change;
# - race the methods fairly, and choose between them on evidence from your own photos.
#
# Allow about 60 minutes. The first run downloads 47 MB of weights.

# %%
import copy
import random
import time
import timeit

import numpy as np
import pandas as pd
import torch
from scipy.stats import binomtest
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from torch import nn
from torch.utils.flop_counter import FlopCounterMode

from convbook import extract_features, finding, load_photos
from convbook.bodies import FrozenBody, device, load_body, normaliser
from convbook.crops import load_crop, to_batch
from convbook.exercises import check
from convbook.plots import show, show_images, subplots
from convbook.splits import split
from convbook.training import photo_loaders, quiet
from convbook.widgets.augmentation import AugmentationExplorer
from convbook.widgets.neighbours import FeatureExplorer
from convbook.widgets.time_budget import TimeBudget

# %% [markdown]
# Leave these as they are the first time through: the text describes what happens with them. Then come back and run the
# whole lesson on other photos. The bundled "cutouts" are photos of single things, each cut out onto a white square.

# %% tags=["parameters"]
SOURCE = "cutouts"  # or "flowers" (229 MB, and 15 times the work), or a folder or zip with one subfolder a class
BODY = "resnet18.tv_in1k"  # or any network in timm, such as "mobilenetv3_small_100.lamb_in1k" or "vgg16.tv_in1k"
SIZE = 160  # the side of the square that the network sees, in pixels
EPOCHS = 6
VIEWS = 4  # for section 6
SEED = 0

# %%
photos = load_photos(SOURCE)
y = torch.tensor([photos.classes.index(label) for label in photos.labels])
examples = {name: load_crop(photos.paths[photos.labels.index(name)], SIZE) for name in photos.classes[:10]}
show_images(examples, "One photo from each class.", columns=5, size=1.3)
photos

# %% [markdown]
# We hold back 40% of the photos as a test set: with so few, a smaller one would tell us little. Every setting in this
# lesson is fixed beforehand, so it has no validation set. Once you start *tuning* settings you need one, as in lesson 08.
# (`groups` keeps copies of one photo on the same side, and `parts` respects a split that a folder already has.)

# %%
train, _, test = split(photos.groups, photos.labels, photos.parts, valid=0, test=0.4, seed=SEED)
print(f"{len(train)} photos to train on, {len(test)} to test on")
print(f"always guessing the commonest class scores {(y[test] == y[train].mode().values).float().mean():.0%}")

# %% [markdown]
# ## 1. A body turns a photo into a vector
#
# Think of a classifier as two parts. The **body** is all the convolutions and the final average pooling. It turns a
# photo into a list of numbers, the **feature vector** $z$. The **head** turns $z$ into one score for each class.
#
# Our body is ResNet-18, from the library [timm](https://huggingface.co/docs/timm). It is **pretrained**: it has learned
# to sort the 1.3 million photos of ImageNet into 1,000 classes. We throw away its head and keep the rest.

# %%
z = extract_features(photos.paths, BODY, SIZE)
print(f"{len(z)} photos, each now {z.shape[1]} numbers. The first begins {z[0, :6].numpy().round(2)}")

# %% [markdown]
# Each number is the average of one feature map in the last layer: how much of some pattern the photo holds, wherever it
# is. With the body written as $f$, the simplest head is one linear layer and a softmax:
#
# $$z = f(x) \qquad\qquad p = \mathrm{softmax}(Wz + b)$$
#
# You know this head already. It is **logistic regression**, with $z$ as its input columns. So is it the body that does
# the work? Let us give the same head three descriptions of each photo: its pixels, the output of a body with random
# weights, and $z$.
#
# **Predict:** the random body has all the right convolutions, but has learned nothing. Will it score nearer to the
# pixels or to the pretrained body?

# %%
torch.manual_seed(SEED)
descriptions = {
    "pretrained body": z,
    "random body": extract_features(photos.paths, load_body(BODY, pretrained=False, size=SIZE), SIZE),
    "pixels": to_batch([load_crop(path, 32) for path in photos.paths]).flatten(1),  # 32 x 32 x 3 numbers
}


# %%
def with_interval(right):
    """The share of right answers, with a 95% interval for what it would be on many more such photos."""
    low, high = binomtest(int(right.sum()), len(right)).proportion_ci(method="wilson")
    return f"{right.mean():.0%} ({low:.0%} to {high:.0%})"


scores = {}
for name, table in descriptions.items():
    regression = make_pipeline(StandardScaler(), LogisticRegression(max_iter=2000)).fit(table[train], y[train])
    right = regression.predict(table[test]) == y[test].numpy()
    scores[name] = right.mean()
    print(f"{name:16} {with_interval(right)}")

# %% tags=["nbval-check-output"]
lead = scores["pretrained body"] - max(scores["random body"], scores["pixels"])
finding("the pretrained body beats both the random body and the pixels by more than 15 points", lead > 0.15)

# %% [markdown]
# Nearer to the pixels. What we borrow is not the architecture, but what it *learned*. (Birds, fruit and vehicles are
# common in ImageNet. Expect a smaller gain on X-rays or satellite pictures.)
#
# To see why a linear head is enough, ask which photos each description puts close together. We measure closeness by
# **cosine similarity**: the cosine of the angle between two vectors, which is 1 when they point the same way.
#
# $$\cos(a, b) = \frac{a \cdot b}{\lVert a \rVert \, \lVert b \rVert}$$
#
# The map below is drawn by t-SNE, a method that places points on a page so that neighbours stay neighbours. Click a
# point or move the slider. Then switch to **pixels**: what do a photo's neighbours have in common now?

# %%
FeatureExplorer(photos.paths, photos.labels, descriptions)

# %% [markdown]
# By pixels, little but where the white background lies, which is why every similarity is near 1. By $z$ they tend to be the same *kind of thing*, although the
# body was never shown our labels. The classes already form clumps, and the head only has to draw borders between them.
#
# ### Exercise 1: search by photo
#
# `z` has one row for each photo. Return the number of the *other* row with the highest cosine similarity to `z[row]`.


# %% tags=["exercise"]
def nearest_photo(z, row):
    return ...


check("nearest_photo", nearest_photo)

# %% [markdown]
# <details><summary>Hint</summary>
#
# Divide each row by its length, `z.norm(dim=1, keepdim=True)`. Cosines are then dot products. Which row is always the
# most similar of all?
#
# </details>
# <details><summary>Solution</summary>
#
# ```python
# def nearest_photo(z, row):
#     directions = z / z.norm(dim=1, keepdim=True)
#     similarity = directions @ directions[row]
#     similarity[row] = -torch.inf
#     return similarity.argmax()
# ```
#
# </details>
#
# ## 2. Where the time goes
#
# From here on we write the head in torch, so that it can sit on top of a body. `LayerNorm` rescales each $z$ to mean 0
# and spread 1, which lets one learning rate suit any body. It has no weights here: all the learning is in `Linear`.


# %%
def new_head(width=z.shape[1]):
    linear = nn.Linear(width, len(photos.classes))
    nn.init.zeros_(linear.weight)  # so that every method starts from the same head
    nn.init.zeros_(linear.bias)
    return nn.Sequential(nn.LayerNorm(width, elementwise_affine=False), linear)


new_head()

# %% [markdown]
# Let us count the arithmetic in three bodies' convolutions and in their heads, and time them on this computer's processor. MobileNet was
# designed for phones; VGG-16 is a heavyweight from 2014. Random weights cost as much to run as good ones, so this needs
# no download.
#
# **Predict:** of all the arithmetic for one photo, what share is the head's? A tenth? A hundredth?


# %%
@torch.no_grad()
def cost(part, batch):
    """The millions of additions and multiplications and the milliseconds for one photo, then the output."""
    with FlopCounterMode(display=False) as counter:
        output = part(batch)
    seconds = min(timeit.repeat(lambda: part(batch), number=1, repeat=2))
    return counter.get_total_flops() / 1e6 / len(batch), 1000 * seconds / len(batch), output


def body_and_head(name):
    *body_cost, maps = cost(load_body(name, pretrained=False).forward_features, torch.rand(4, 3, SIZE, SIZE))
    *head_cost, _ = cost(new_head(maps.shape[1]), maps.mean(dim=(2, 3)))
    return body_cost + head_cost


bodies = {"MobileNet": "mobilenetv3_small_100", "ResNet-18": "resnet18", "VGG-16": "vgg16"}
columns = pd.MultiIndex.from_product([["body", "head"], ["million operations", "milliseconds"]])
costs = pd.DataFrame([body_and_head(name) for name in bodies.values()], list(bodies), columns)
costs.map(lambda number: f"{number:,.0f}" if number >= 10 else f"{number:.2g}")

# %% tags=["nbval-check-output"]
in_body, in_head = costs["body", "million operations"], costs["head", "million operations"]
finding("every head does less than a thousandth of its body's arithmetic", (in_head < in_body / 1000).all())
finding("VGG-16 does over 100 times MobileNet's arithmetic", in_body["VGG-16"] > 100 * in_body["MobileNet"])

# %% [markdown]
# The part that learns is all but free. Nearly all the time goes on the part that we do not even mean to change. So the
# cost of training comes down to one question: **how many times does each photo go through the body?**
#
# ## 3. Mode 1: augment, with the body in the loop
#
# With so few photos, a head can memorise them. A common remedy is **data augmentation**: each time a photo is used, it
# is cropped, turned, mirrored and relit a little, at random. Each such copy is a **view** of the photo. The label stays
# the same, so the head learns that these changes do not matter.
#
# But the head never sees a photo, only its $z$.
#
# **Predict:** does a view's $z$ differ from the original's at all? By as much as another photo's does?

# %%
AugmentationExplorer(photos.paths, photos.labels, BODY, SIZE)

# %% [markdown]
# It moves, but usually far less than the distance to other photos: augmentation turns each point into a small cloud. We
# train at strength 1. Push it to 4, try several photos (20, for one), and look for a copy whose $z$ is as far off as
# another photo's. Could you still
# label it yourself? If not, it would teach the head nothing good.
#
# A new view needs a new $z$, so the body must run inside the training loop, on every photo in every epoch. That is
# **mode 1**. The body is **frozen**, which means that training leaves its weights alone.
#
# We train with fastai's `Learner`, as in lesson 04. This time our callback times the training in each epoch, and
# leaves out the scoring.

# %%
from fastai.callback.core import Callback
from fastai.data.core import DataLoaders
from fastai.data.load import DataLoader
from fastai.learner import Learner
from fastai.metrics import accuracy


class Stopwatch(Callback):
    def before_fit(self):
        self.laps = []

    def before_train(self):
        self.started = time.perf_counter()

    def after_train(self):
        self.laps.append(time.perf_counter() - self.started)


# %% [markdown]
# Every method in this lesson goes through the one function below, which also keeps its results for the race in
# section 7. `spent` is any time that the method used before its first epoch.

# %%
race = {}


# %%
def run(name, model, loaders, epochs=EPOCHS, lr=5e-3, spent=0.0):
    learn = quiet(Learner(loaders, model, loss_func=nn.CrossEntropyLoss(), metrics=accuracy, cbs=Stopwatch()))
    learn.fit_one_cycle(epochs, lr)

    laps = learn.stopwatch.laps
    seconds = spent + np.cumsum(laps)
    curve = [row[-1] for row in learn.recorder.values]  # the test accuracy after each epoch
    outputs, labels = learn.get_preds()
    right = (outputs.argmax(1) == labels).numpy()
    race[name] = {"seconds": seconds, "curve": curve, "right": right, "epoch": np.median(laps)}
    print(f"{name}: {with_interval(right)} after {seconds[-1]:.1f} s")


# %% [markdown]
# `photo_loaders` serves batches of photos: a fresh view of each training photo, and the plain centre of each test photo.

# %%
augmented = photo_loaders(photos.paths, y, train, test, size=SIZE, seed=SEED)
run("mode 1", nn.Sequential(FrozenBody(BODY, SIZE), new_head()), augmented)

# %% [markdown]
# ## 4. Mode 2: compute z once
#
# Suppose that we do without augmentation. Let us follow one photo through three epochs, with it and without.
#
# **Predict:** without augmentation, how much will $z$ change from one epoch to the next?

# %%
frozen = FrozenBody(BODY, SIZE)
by_epoch = {}
for name, augment in {"plain": False, "augmented": True}.items():
    one_photo = photo_loaders(photos.paths, y, train[:1], size=SIZE, augment=augment).train
    by_epoch[name] = torch.cat([frozen(batch) for _ in range(3) for batch, _ in one_photo]).cpu()
    print(f"{name:10} z begins", *by_epoch[name][:, :3].numpy().round(2), sep="   ")

# %% tags=["nbval-check-output"]
finding("without augmentation, z is identical in every epoch", len(by_epoch["plain"].unique(dim=0)) == 1)
finding("with augmentation, z is different in every epoch", len(by_epoch["augmented"].unique(dim=0)) == 3)

# %% [markdown]
# The same photo and the same weights give the same $z$. Every epoch after the first would repeat the costly part, to get
# an answer that we already had. So compute it once and keep it. That is **mode 2**, and from there on we have no photos
# at all, only a table:

# %%
pd.DataFrame(z.numpy(), index=photos.labels).add_prefix("z").iloc[:: len(z) // 4, :8].round(2)

# %% [markdown]
# Anything that works on tables now works on photos: logistic regression as in section 1, boosted trees,
# cross-validation, or more columns beside these, as in lesson 07.
#
# `extract_features` keeps each $z$ on disk, so that asking again takes a moment even after a restart. That would be
# unfair in a race, so here we switch its cache off and count the time.


# %%
def timed_features(view):
    started = time.perf_counter()
    table = extract_features([photos.paths[row] for row in train], frozen, SIZE, cache=False, view=view, seed=SEED)
    return table, time.perf_counter() - started


def table_loaders(tables):
    """Batches of (z, label). Each table has one row for each training photo."""
    random.seed(SEED)  # fastai shuffles with Python's generator
    rows = [row for table in tables for row in zip(table, y[train])]
    return DataLoaders(
        DataLoader(rows, bs=16, shuffle=True), DataLoader(list(zip(z[test], y[test])), bs=64), device=device()
    )


plain, extraction_seconds = timed_features(view=0)  # view 0 is the photo as it is
head = new_head()
run("mode 2", head, table_loaders([plain]), spent=extraction_seconds)
print(f"of which {extraction_seconds:.1f} s went on the features")

# %% [markdown]
# That may be a few photos away from section 1's score. It is the same kind of head, but scaled differently, and trained
# for a few epochs where scikit-learn ran to the end. Small choices move a score by this much: remember it for the race.
#
# ## 5. Is "frozen" frozen?
#
# Mode 2 rests on the body never changing. There is a trap here.
#
# Most bodies contain the **BatchNorm** layers of lesson 04, which shift and scale each channel. Such
# a layer holds two kinds of number. Its *weights*, a scale and a shift, are learned from gradients. Its *statistics*, a
# running mean and variance, are updated by **every batch that passes through in training mode**, with no gradient at all.
#
# fastai's usual `vision_learner` splits a model into body and head, and calls `freeze()`. We do the same to ResNet-18,
# train on just 32 photos, and compare their $z$ before and after.
#
# **Predict:** after `freeze()`, will $z$ be the same?

# %%
from fastai.callback.training import BnFreeze


def movement(body, **options):
    """How far z moves, as a share of its length, in one short epoch with the body "frozen"."""
    few = photo_loaders(photos.paths, y, train[:32], train[:8], size=SIZE, augment=False)
    batch, _ = few.valid.one_batch()
    before = body.to(device()).eval()(batch).detach()

    model = nn.Sequential(body, new_head(before.shape[1]))
    groups = [list(part.parameters()) for part in model]
    learn = quiet(Learner(few, model, loss_func=nn.CrossEntropyLoss(), splitter=lambda _: groups, **options))
    learn.freeze()  # every group but the last
    learn.fit(1, 5e-3)
    return ((body.eval()(batch) - before).norm() / before.norm()).item()


def resnet():
    body = load_body("resnet18.tv_in1k")
    return nn.Sequential(normaliser(body), body)  # the normaliser scales pixels as they were in pretraining


moved = {
    "freeze()": movement(resnet()),
    "and train_bn=False": movement(resnet(), train_bn=False),
    "and BnFreeze too": movement(resnet(), train_bn=False, cbs=BnFreeze()),
    "our FrozenBody": movement(FrozenBody("resnet18.tv_in1k", SIZE)),
}
for name, share in moved.items():
    print(f"{name:20} z moved by {share:.1%}")

# %% tags=["nbval-check-output"]
finding(
    "fastai's frozen body changes, even with train_bn=False", min(moved["freeze()"], moved["and train_bn=False"]) > 0.01
)
finding(
    "with BnFreeze as well, or with FrozenBody, it does not",
    max(moved["and BnFreeze too"], moved["our FrozenBody"]) < 1e-6,
)

# %% [markdown]
# Two batches were enough to move it. `freeze()` goes on training BatchNorm's weights. `train_bn=False` stops that, but
# the statistics still drift until `BnFreeze` holds those layers in evaluation mode.
#
# fastai does this on purpose: letting BatchNorm adapt can help on photos unlike ImageNet's. But it is no longer a fixed
# body. Stored features would go out of date, and training is slower, since gradients must flow back through every layer.
# `FrozenBody` stays in evaluation mode and tracks no gradients. That makes each BatchNorm a fixed scale and shift, which
# it merges into the convolution before it to save more time.
#
# ### Exercise 2: features that stay put
#
# You are handed a `body` in training mode, and a batch of `photos` that is already normalised. Return their $z$, so that
# it depends on no other photo in the batch, the body's statistics are unchanged, and no gradients are tracked.


# %% tags=["exercise"]
def frozen_features(body, photos):
    return ...


check("frozen_features", frozen_features)

# %% [markdown]
# <details><summary>Hint</summary>
#
# There are two separate switches: one for the module's mode, and one for gradients. Neither does the other's job.
#
# </details>
# <details><summary>Solution</summary>
#
# ```python
# def frozen_features(body, photos):
#     body.eval()
#     with torch.no_grad():
#         return body(photos)
# ```
#
# In training mode BatchNorm scales by the statistics of the batch itself, so a photo's $z$ would depend on its company.
#
# </details>
#
# ## 6. Beyond the two
#
# **Cached views** lie between the modes. Make a few views of each photo, compute their $z$ once, and stack them into a
# longer table. The head gets some of the variety of mode 1, and further epochs are as good as free. Split *before* you
# make views: a view of a test photo among the training rows would give its answer away.

# %%
tables, seconds = zip(*[timed_features(view) for view in range(1, VIEWS)])
run("cached views", new_head(), table_loaders([plain, *tables]), spent=extraction_seconds + sum(seconds))

# %% [markdown]
# **Fine-tuning** goes the other way: unfreeze the body and let all of it learn. It is the only method here that can
# teach the body to see something new. It is also the dearest, because each photo now goes forwards *and* backwards
# through the body.
#
# Two precautions protect what the body knows. We start from the head that mode 2 trained, since an untrained head would
# pull the body in poor directions, and we use a learning rate 50 times smaller.

# %%
body = load_body(BODY, size=SIZE)
whole = nn.Sequential(normaliser(body), body, copy.deepcopy(head))
augmented = photo_loaders(photos.paths, y, train, test, size=SIZE, seed=SEED)
run("fine-tuning", whole, augmented, epochs=2, lr=1e-4, spent=race["mode 2"]["seconds"][-1])

# %% [markdown]
# ### Exercise 3: views at test time
#
# Views can also help once training is over: predict on several views of a photo, and let them vote. This is
# **test-time augmentation**. `scores` holds the head's outputs, with the shape (views, photos, classes). Turn them into
# probabilities, and return each photo's average over its views.


# %% tags=["exercise"]
def average_views(scores):
    return ...


check("average_views", average_views)

# %% [markdown]
# <details><summary>Hint</summary>
#
# `softmax(dim=...)` goes across the classes, and `mean(dim=...)` across the views. The order matters.
#
# </details>
# <details><summary>Solution</summary>
#
# ```python
# def average_views(scores):
#     return scores.softmax(dim=2).mean(dim=0)
# ```
#
# </details>
#
# ## 7. The race
#
# All four methods had the same body, photos, split, image size and head. The clock includes computing features, and
# leaves out loading the body and scoring the test set. Each dot is one epoch, and the bar on the last is its 95%
# interval. Epochs on stored features are so quick that their dots stand almost in a column.

# %%
figure, axes = subplots(size=(7.4, 3.4))
for (name, result), marker in zip(race.items(), "os^D"):
    (line,) = axes.plot(result["seconds"], 100 * np.array(result["curve"]), marker=marker, markersize=4, label=name)
    interval = binomtest(int(result["right"].sum()), len(test)).proportion_ci(method="wilson")
    axes.vlines(result["seconds"][-1], 100 * interval.low, 100 * interval.high, line.get_color(), lw=5, alpha=0.3)
axes.set(xlabel="seconds, counting feature extraction", ylabel="test accuracy (%)", xlim=(0, None))
figure.legend(loc="outside upper center", ncols=4)
show(figure, "Accuracy against time for four methods. Mode 2 finishes first, and the final intervals all overlap.")

# %% [markdown]
# The times differ a great deal. Do the accuracies? Those bars are long, because one test photo is worth about a whole
# point. Since all methods took the same test, there is a sharper comparison: look only at the photos on which a method
# and mode 2 **disagree**. If the two were equally good, each such photo would be a coin toss. The last column is the
# chance that coin tosses would come out at least this lopsided (the *p-value* of a sign test).


# %%
def against_mode_2(result):
    right, reference = result["right"], race["mode 2"]["right"]
    gained, lost = int((right & ~reference).sum()), int((~right & reference).sum())
    chance = binomtest(gained, gained + lost).pvalue if gained + lost else 1.0
    row = {"seconds": round(result["seconds"][-1], 1), "accuracy": with_interval(right)}
    return row | {"photos gained": gained, "photos lost": lost, "chance": round(chance, 2)}


standings = pd.DataFrame([against_mode_2(result) for result in race.values()], list(race))
standings

# %% tags=["nbval-check-output"]
gaps = (standings["photos gained"] - standings["photos lost"]).abs() / len(test)
finding("every method ends within 10 points of mode 2", gaps.max() < 0.1)

# %% [markdown]
# It is often said that augmentation and fine-tuning are sure to help. Here the methods are a handful of photos apart,
# and a test set this small can hardly tell that from luck. That does not show that they are *equal*: a real gain of two
# or three points would be invisible. Change `SEED` to draw another split, and see whether the order survives.
#
# ### Exercise 4: how many test photos?
#
# On $n$ test photos, an accuracy $a$ is uncertain by about $\pm\,1.96\sqrt{a(1-a)/n}$. Return the smallest whole $n$
# that brings this down to `margin`. Then try it: how many photos would pin an accuracy of 0.85 to within 0.01?


# %% tags=["exercise"]
def photos_needed(accuracy, margin):
    return ...


check("photos_needed", photos_needed)

# %% [markdown]
# <details><summary>Hint</summary>
#
# Set the formula equal to `margin`, square both sides and solve for $n$. `np.ceil` rounds up.
#
# </details>
# <details><summary>Solution</summary>
#
# ```python
# def photos_needed(accuracy, margin):
#     return int(np.ceil(1.96**2 * accuracy * (1 - accuracy) / margin**2))
# ```
#
# About 4,900 photos. Halving the margin takes four times as many.
#
# </details>
#
# ## 8. Which should you use?
#
# A few seconds either way hardly matter. But with $N$ photos, $E$ epochs, and times $t_\text{body}$ and $t_\text{head}$
# for one photo, the two modes grow differently:
#
# $$T_\text{mode 1} = N E \,(t_\text{body} + t_\text{head}) \qquad\qquad T_\text{mode 2} = N \,(t_\text{body} + E\, t_\text{head})$$
#
# The widget scales up the costs that you have just measured, on this computer and with this body. Set it to a project
# that you have in mind, and remember that you will train more than once.

# %%
TimeBudget(
    extract=extraction_seconds / len(train),
    head=race["mode 2"]["epoch"] / len(train),
    in_loop=race["mode 1"]["epoch"] / len(train),
    fine_tune=race["fine-tuning"]["epoch"] / len(train),
)

# %% [markdown]
# | Method | Trips through the body, for each photo | Reach for it when |
# |:--|:--|:--|
# | **Mode 2** | One | Always, first. Above all with many photos, a heavy body, no GPU or many ideas to try |
# | **Cached views** | One for each view | You have few photos, and want augmentation without paying in every epoch |
# | **Mode 1** | One in each epoch | You have few photos, and those met later will differ in ways that augmentation imitates |
# | **Fine-tuning** | Forwards and backwards in each epoch | Your photos are unlike ImageNet's, or the classes differ in fine detail, and you have the photos and the time |
#
# And **try both modes**. Whether augmentation helps depends on your photos, and no rule will tell you. Mode 2 gives you
# a score to beat, for the price of one epoch of mode 1. Put your own folder in `SOURCE`, and run the race again.
#
# ## Recap
#
# - A pretrained body turns a photo into a vector $z$ in which like things lie close. A logistic regression does the rest.
# - The body is nearly all of the cost, so count the trips through it.
# - Mode 1 augments, so the body runs in every epoch. Mode 2 computes $z$ once and treats it as a table.
# - A body with BatchNorm is frozen only if both its weights and its statistics are.
# - Compare methods on the same test photos, with all the time counted, and with intervals.
#
# ## Review questions
#
# <details><summary>1. Why can't you store one z for each photo and still augment in every epoch?</summary>
#
# Augmentation changes the photo, and the only way to learn what that does to $z$ is to run the body again. The nearest
# you can get is to store the $z$ of several views.
#
# </details>
# <details><summary>2. A body takes 50 ms a photo. Roughly how long do 30 epochs on 10,000 photos take in each mode?</summary>
#
# One trip for every photo takes 500 s. Mode 2 needs that once: about 8 minutes, and a little for the head. Mode 1 needs
# it 30 times: over 4 hours.
#
# </details>
# <details><summary>3. You set <code>requires_grad = False</code> on all of a ResNet's weights, yet its features change as you train. Why?</summary>
#
# In training mode, BatchNorm updates its running statistics from each batch, and that needs no gradient. Keep the body
# in evaluation mode.
#
# </details>
# <details><summary>4. One method gets 86 of 100 test photos right, and another 84. Is the first better?</summary>
#
# You cannot tell. At best it gained two photos and lost none, and two coin tosses agree half of the time.
#
# </details>
# <details><summary>5. When would mirroring be a bad augmentation?</summary>
#
# When it changes the label: b and d, left and right shoes, or signs that say which way to turn.
#
# </details>
#
# ## Further reading
#
# - Razavian and others, [CNN features off-the-shelf](https://arxiv.org/abs/1403.6382): mode 2, tried on task after task.
# - Kornblith, Shlens and Le, [Do better ImageNet models transfer better?](https://arxiv.org/abs/1805.08974): fixed
#   features against fine-tuning, on many sets of photos.
# - Kumar and others, [Fine-tuning can distort pretrained features](https://arxiv.org/abs/2202.10054): why we trained the
#   head first.
#
# Next: lesson 06 turns to what networks like these get wrong, and why.
