# %% [markdown]
# # 04 · A whole CNN
#
# **Can the parts that you now know learn to read handwriting?**
#
# They can, in a few seconds. We add one last part, stack them into a **convolutional neural network** (CNN), train it,
# and then open it up. By the end you will be able to:
#
# - explain what dropout does in training, and why it does nothing afterwards;
# - design a CNN, and work out the shape, parameters and receptive field of each layer;
# - train it with fastai, and compare two designs fairly;
# - look at the kernels and feature maps of any network.
#
# Allow about 70 minutes. The cells that train take a few seconds each.

# %%
from functools import partial

import numpy as np
import pandas as pd
import torch
import torch.nn.functional as F
from torch import nn

from convbook import finding
from convbook.bodies import load_body, normaliser
from convbook.datasets import load_digits
from convbook.exercises import check
from convbook.plots import plot_range, plot_seeds, show, show_images, subplots
from convbook.training import quiet
from convbook.widgets.designer import CnnDesigner
from convbook.widgets.digit_pad import DigitPad
from convbook.widgets.dropout import DropoutExplorer
from convbook.widgets.layers import LayerBrowser

# %% [markdown]
# ## 1. Dropout
#
# A network with many weights can **overfit**: learn the quirks of its training examples, and fail on new ones.
# **Dropout** fights this by sabotage. At each training step it blanks a random share $p$ of a layer's values, so that
# the next layer cannot lean on any one of them.
#
# It takes two lines. Draw a random number from 0 to 1 for each value, and keep those whose draw reaches the threshold.
#
# **Predict:** every value is 1, and $p$ is 0.75. What is their mean after dropping?

# %%
torch.manual_seed(0)
values, p = torch.ones(100_000), 0.75
draws = torch.rand(values.shape)
mask = draws >= p
print("first values:", (values * mask)[:10].tolist())
print(f"mean {(values * mask).mean():.2f}; after dividing by 1 − p, {(values * mask / (1 - p)).mean():.2f}")

# %% [markdown]
# A quarter, and that is a problem. Once training is over we want to use every value, and the next layer would then get
# sums four times as large as any it had met. So dropout **rescales** the survivors by $1 / (1 - p)$, which keeps the
# mean where it was.
#
# A torch layer therefore has two modes. `.train()` puts it in **training mode**, and `.eval()` in **evaluation mode**.

# %%
layer = nn.Dropout(p)
print("training:  ", layer.train()(values)[:10].tolist())
print("evaluation:", layer.eval()(values)[:10].tolist())

# %% tags=["nbval-check-output"]
dropped = layer.train()(values)
finding("in training, torch gives 0 or 1 / (1 − p)", torch.allclose(dropped.unique(), torch.tensor([0, 1 / (1 - p)])))
finding("which keeps the mean", abs(dropped.mean() - 1) < 0.05)
finding("in evaluation, it changes nothing", layer.eval()(values).equal(values))

# %% [markdown]
# Raise the threshold below, and watch the draws fall under it one by one. Press **Draw again**: each training step gets
# a new mask, so the mean is right only on average. Then untick **Rescale**, and **Training mode**.

# %%
DropoutExplorer(torch.randint(1, 6, (3, 4, 4), generator=torch.Generator().manual_seed(0)))

# %% [markdown]
# Now tick those two again, and **Whole channels** too. Neighbours in a real feature map are much alike, so a blanked value is easily guessed
# from those around it. `nn.Dropout2d` makes one draw for each channel, which hides a feature altogether.
#
# ### Exercise 1: write dropout
#
# The random `draws` are given, one for each value of `x`. Handle both modes.


# %% tags=["exercise"]
def dropout(x, draws, p, training):
    return ...


check("dropout", dropout)

# %% [markdown]
# <details><summary>Hint</summary>
#
# In training, a value survives if its draw is at least `p`, and is then rescaled. In evaluation, do nothing at all.
#
# </details>
# <details><summary>Solution</summary>
#
# ```python
# def dropout(x, draws, p, training):
#     return x * (draws >= p) / (1 - p) if training else x
# ```
#
# </details>
#
# ## 2. Stack the layers
#
# Our data is 5,000 handwritten digits from MNIST. We **train** on 3,500, watch progress on 500 more (the **validation**
# set), and keep 1,000 for the final **test**.

# %%
digits, labels = load_digits()
train, valid, test = torch.arange(5000).split([3500, 500, 1000])
show_images(digits[:8, 0], "Eight handwritten digits.", titles=[str(label) for label in labels[:8].tolist()])

# %% [markdown]
# The network repeats one **block**: a convolution that halves the map, then BatchNorm, then a ReLU. **BatchNorm** keeps
# training steady, by shifting and scaling each channel to a standard range. It learns two numbers for each channel, one
# of which does the job of the bias. Like dropout, it behaves differently in the two modes.
#
# As the maps shrink we add channels: less about *where*, and more about *what*. The blocks together are the **body**.
# `nn.Sequential` chains layers, so that each one's output is the next one's input.
#
# **Predict:** a digit is 28 pixels wide. How wide are the maps after each of four blocks?


# %%
def block(inputs, outputs, pool=False):
    conv = nn.Conv2d(inputs, outputs, 3, stride=1 if pool else 2, padding=1, bias=False)
    pooling = [nn.MaxPool2d(2, ceil_mode=True)] if pool else []  # ceil_mode rounds the size up, as the stride does
    return nn.Sequential(conv, nn.BatchNorm2d(outputs), nn.ReLU(), *pooling)


def body(pool=False):
    return nn.Sequential(block(1, 16, pool), block(16, 32, pool), block(32, 64, pool), block(64, 64, pool))


maps = digits[:8]
for each in body():
    maps = each(maps)
    print(tuple(maps.shape))

# %% [markdown]
# 14, 7, 4 and 2. A **head** must now turn those maps into ten scores, one for each digit. There are two usual kinds. A
# **dense head** lays the maps out in one row (`nn.Flatten`) and gives every value its own weights. A **pooled head**
# first averages each map: `nn.AdaptiveAvgPool2d(1)` is lesson 03's global average pooling.
#
# **Predict:** what will each do with a larger picture, 56 × 56?


# %%
def dense_head():
    return nn.Sequential(nn.Flatten(), nn.Linear(64 * 2 * 2, 10))


def pooled_head(p=0.0):
    return nn.Sequential(nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Dropout(p), nn.Linear(64, 10))


def parameters(model):
    return sum(parameter.numel() for parameter in model.parameters())


def outcome(head, side):
    try:
        return f"{head(body()(torch.rand(2, 1, side, side))).shape[1]} scores"
    except RuntimeError:
        return "an error: the shapes don't fit"


heads = {"dense": dense_head(), "pooled": pooled_head()}
rows = {name: [parameters(head), outcome(head, 28), outcome(head, 56)] for name, head in heads.items()}
pd.DataFrame(rows, ["parameters", "28 × 28", "56 × 56"]).T

# %% tags=["nbval-check-output"]
finding(
    "only the pooled head takes a larger picture", [row[2] == "10 scores" for row in rows.values()] == [False, True]
)

# %% [markdown]
# The dense head is built for one size. The pooled one *runs* on any, though it is accurate only on pictures like those
# that it trained on. In exchange, it no longer knows where in the map a feature was.
#
# Here is our design, to change as you like. Its channels double in each block, up to 64. The first block's 176
# parameters are 16 kernels of 9 weights, and BatchNorm's 2 × 16. A receptive field can be wider than the picture, since
# it reaches into the padding. Try these:
#
# 1. Choose the dense head and an image side of 224. Where are the parameters now?
# 2. Go back to 28, and shrink by *nothing*. How much of the digit can the last block see?

# %%
designer = CnnDesigner()
designer

# %% [markdown]
# On a large image a dense head holds most of the network, while the convolutions don't grow at all. And without
# shrinking, four blocks see only 9 pixels across: too few to tell a 6 from an 8 at one look.
#
# ### Exercise 2: the receptive field
#
# Given each layer's kernel size and stride, in order, return the width of the last layer's receptive field.


# %% tags=["exercise"]
def receptive_field(sizes, strides):
    return ...


check("receptive_field", receptive_field)

# %% [markdown]
# <details><summary>Hint</summary>
#
# Keep two numbers, both starting at 1: the field, and the step (in pixels of the photo) between neighbouring values. A
# layer widens the field by `size - 1` steps. Its stride lengthens the step only for the layers after it.
#
# </details>
# <details><summary>Solution</summary>
#
# ```python
# def receptive_field(sizes, strides):
#     field = step = 1
#     for size, stride in zip(sizes, strides):
#         field += (size - 1) * step
#         step *= stride
#     return field
# ```
#
# </details>
#
# ### Exercise 3: another head
#
# Build a head with global *max* pooling, for maps of any size with the given number of channels.


# %% tags=["exercise"]
def max_head(channels, classes):
    return ...


check("max_head", max_head)

# %% [markdown]
# <details><summary>Hint</summary>
#
# Start from `pooled_head`. There is an `nn.AdaptiveMaxPool2d` too; its argument is the size of the *output*.
#
# </details>
# <details><summary>Solution</summary>
#
# ```python
# def max_head(channels, classes):
#     return nn.Sequential(nn.AdaptiveMaxPool2d(1), nn.Flatten(), nn.Linear(channels, classes))
# ```
#
# </details>
#
# ## 3. Train it
#
# Training is lesson 01's loop, with three changes. Each step uses a **batch** of 64 digits, and one pass through them
# all is an **epoch**. The loss is **cross-entropy**, which is low when the right digit gets a high probability. And
# [fastai](https://docs.fast.ai) runs the loop for us: its `Learner` holds the data, the model and the loss, and
# `fit_one_cycle` raises the learning rate to `lr` and then lowers it again.
#
# A `DataLoader` deals out the batches. The **seed** fixes the random starting weights and the order of the batches, and
# `quiet` hides fastai's progress table.

# %%
from fastai.callback.core import Callback
from fastai.data.core import DataLoaders
from fastai.data.load import DataLoader
from fastai.learner import Learner
from fastai.metrics import accuracy
from fastai.torch_core import set_seed


def cnn(pool=False, p=0.0):
    return nn.Sequential(body(pool), pooled_head(p))


def loader(rows, **options):
    return DataLoader(rows.tolist(), bs=64, create_batch=lambda batch: (digits[batch], labels[batch]), **options)


def fit(design, seed, rows=train, epochs=15, lr=0.01, callbacks=()):
    set_seed(seed)
    batches = loader(rows, shuffle=True, drop_last=True)  # drop_last skips a final batch of under 64
    loaders = DataLoaders(batches, loader(valid), device="cpu")
    model = design().to(memory_format=torch.channels_last)  # the same numbers, in a faster layout
    learn = quiet(Learner(loaders, model, loss_func=nn.CrossEntropyLoss(), metrics=[F.cross_entropy, accuracy]))
    learn.recorder.train_metrics = True  # record those two for the training digits as well
    learn.fit_one_cycle(epochs, lr, cbs=list(callbacks))
    return learn


# %% [markdown]
# A **callback** adds a step of our own to fastai's loop. Ours moves each training batch by up to two pixels, so that the
# network seldom sees quite the same digit twice. We also need a way to score the result.


# %%
class Jiggle(Callback):
    def before_batch(self):
        if self.training:
            moved = self.x.roll(torch.randint(-2, 3, (2,)).tolist(), dims=(2, 3))
            self.learn.xb = (moved,)  # xb holds the batch's inputs


@torch.no_grad()
def probabilities(learn, rows):
    return learn.model.eval()(digits[rows]).softmax(dim=1)


def error(learn, rows=test):
    """The share of the digits that it gets wrong, in per cent."""
    return 100 * (probabilities(learn, rows).argmax(dim=1) != labels[rows]).float().mean().item()


# %% [markdown]
# One run could be lucky, so we train three.
#
# **Predict:** guessing gets 90% of the digits wrong. How many will this network miss?

# %%
SEEDS = [0, 1, 2]
learners = [fit(cnn, seed, callbacks=[Jiggle()]) for seed in SEEDS]
learn = learners[0]
print(f"{parameters(learn.model):,} parameters")
print("test accuracy:", ", ".join(f"{100 - error(each):.1f}%" for each in learners))

# %% tags=["nbval-check-output"]
finding("every run reads at least 97% of the test digits", max(error(each) for each in learners) <= 3)

# %% [markdown]
# About one in fifty, from kernels that began as noise. fastai recorded the figures of each epoch, and plotting them
# gives the **learning curves** (lesson 06 draws another kind, against the amount of data). Lines are the mean of our three runs, and the shading is their range.


# %%
def history(runs, name):
    """One of the recorded figures, with a row for each epoch and a column for each run."""
    column = list(runs[0].recorder.metric_names).index(name) - 1  # the first name is "epoch"
    return np.array([[epoch[column] for epoch in run.recorder.values] for run in runs]).T


def plot_curves(axes, runs, metric, **labels):
    for part, label in {"train": "training", "valid": "validation"}.items():
        curves = history(runs, f"{part}_{metric}")
        plot_range(axes, range(1, len(curves) + 1), curves, label)
    axes.set(xlabel="epoch", **labels)
    axes.locator_params(axis="x", integer=True)
    axes.legend()


figure, (left, right) = subplots(1, 2)
plot_curves(left, learners, "cross_entropy", ylabel="loss")
plot_curves(right, learners, "accuracy", ylabel="share of digits right")
show(figure, "Training and validation loss fall together and level off, while both accuracies climb above 97%.")

# %% [markdown]
# The two losses fall together, so the network is learning about digits in general. (Training starts out the
# worse: its figure is a mean over the epoch, while validation comes at the end.) Now for the test digits on which the first network was most wrong:

# %%
chances = probabilities(learn, test)
worst = chances[range(len(test)), labels[test]].argsort()[:8]
show_images(
    digits[test][worst, 0],
    "The eight test digits whose true label got the lowest probability. Several are badly written.",
    titles=[f"is {labels[test][n]}\nsaid {chances[n].argmax()} ({chances[n].max():.0%})" for n in worst],
)

# %% [markdown]
# Some would fool you too, and others would not. Notice how sure it can be when it is wrong.
#
# ## 4. Two design choices, tested
#
# ### Stride or max pooling?
#
# Lesson 03 left this open. Both networks have the same parameters, and train for 6 epochs on 1,000 digits.
#
# **Predict:** which makes fewer mistakes?

# %%
designs = {"stride 2": cnn, "max pooling": partial(cnn, pool=True)}
shrinking = {name: [error(fit(design, seed, train[:1000], 6)) for seed in SEEDS] for name, design in designs.items()}

figure, axes = subplots(size=(7.4, 1.8))
plot_seeds(axes, shrinking, "1,000 training digits")
show(figure, "Every run with max pooling has a lower test error than every run with a stride.")

# %% tags=["nbval-check-output"]
finding("max pooling beats the stride with every seed", max(shrinking["max pooling"]) < min(shrinking["stride 2"]))

# %% [markdown]
# Max pooling, clearly. With few examples, its built-in tolerance of small moves is worth a lot. It pays with three to
# four times the arithmetic, and the strided network got further still with more digits and `Jiggle`. "Stride is the
# usual choice" is advice for large data and a tight budget.
#
# ### Does dropout help?
#
# Dropout is meant for overfitting, so let us overfit: only 256 digits, for 25 epochs. We try it with $p = 0.5$ in the
# head, and use five seeds since small sets are noisy.
#
# **Predict:** how many points of error will dropout save?

# %%
designs = {"no dropout": cnn, "dropout": partial(cnn, p=0.5)}
small = {name: [fit(design, seed, train[:256], 25) for seed in range(5)] for name, design in designs.items()}
dropping = {name: [error(run) for run in runs] for name, runs in small.items()}

figure, panels = subplots(1, 2, size=(7.4, 2.6), sharey=True)
for axes, (name, runs) in zip(panels, small.items()):
    plot_curves(axes, runs, "cross_entropy", ylabel="loss", title=name)
show(
    figure,
    "With and without dropout, the training loss falls to almost nothing, while the validation loss levels off far above it.",
)

figure, axes = subplots(size=(7.4, 1.8))
plot_seeds(axes, dropping, "256 training digits")
show(figure, "The test errors with and without dropout overlap.")

# %% tags=["nbval-check-output"]
finding(
    "both designs learn over 99% of their training digits",
    all(error(run, train[:256]) < 1 for runs in small.values() for run in runs),
)
gain = np.mean(dropping["no dropout"]) - np.mean(dropping["dropout"])
finding("dropout changes the error by less than the seeds do", abs(gain) < max(map(np.ptp, dropping.values())))
finding("four times the digits help more", np.mean(dropping["no dropout"]) - np.mean(shrinking["stride 2"]) > gain + 3)

# %% [markdown]
# The training loss falls to almost nothing, and the validation loss stays far above it. That gap is what overfitting
# looks like, and dropout did not close it. Whatever it changed is
# smaller than the luck of the seed. Dropout made its name on networks with huge dense heads, and a pooled head with 650
# parameters gives it little to do. What did help was more digits: compare the plot above for 1,000.
#
# We could use the test digits for those comparisons, because we only reported them and chose nothing. When you try
# design after design to *pick* one, use the validation digits, or the winner's test score will be partly luck. This
# cell does so for whatever the designer in section 2 now shows. Can you beat its first design with fewer parameters?

# %%
designer.side = 28  # the size of our digits
yours = fit(designer.model, seed=0, rows=train[:1000], epochs=6)
print(f"{parameters(yours.model):,} parameters; validation error {error(yours, valid):.1f}%")

# %% [markdown]
# ## 5. Look inside
#
# Here are the trained network's kernels, each above the feature map that it makes. Layers go by their place in the
# model: `0.2.0` is the body (0), its third block (2), and that block's convolution (0). Eight kernels show at
# a time; slide **More kernels** for the rest.
#
# **Predict:** will the first layer's kernels look like any from lesson 01?

# %%
examples = {f"a {digit}": digits[test][labels[test] == digit][0] for digit in range(10)}
LayerBrowser(learn.model, examples, size=28, picture="a 3")

# %% [markdown]
# They are far less tidy. Many are mostly one colour, and simply report ink. But look through all sixteen for a map
# that is red on one side of a stroke and blue on the other: an edge detector that nobody designed. Go deeper, and the maps stop looking like the digit. Each value there stands for
# some combination of strokes, over a large part of the picture.
#
# Now try your own handwriting. Press **Clear**, and draw with the mouse (or with Shift and the arrow keys). Then untick
# **Centre and resize**, and draw a small digit in a corner.

# %%
DigitPad(learn.model, examples["a 3"])

# %% [markdown]
# MNIST's digits were all resized and centred, so the network has never met a small one in a corner. Its 98% holds only
# for pictures like those. It also has no way to say "that is not a digit": try a scribble.
#
# Last, a network trained on a million photos. These are all 64 kernels of ResNet-18's first layer. Each has a 7 × 7
# grid for red, green and blue, so we can show it as a tiny colour picture, with grey for zero.

# %%
resnet = load_body("resnet18.tv_in1k")
kernels = resnet.conv1.weight.detach()
pictures = 0.5 + kernels / (2 * kernels.abs().amax(dim=(1, 2, 3), keepdim=True).clamp(min=1e-3))
show_images(
    pictures, "64 small kernels: stripes at many angles, patches of opposing colours, and a few plain grey.", columns=16
)

# %% [markdown]
# Edges and stripes at every angle, and contrasts of colour. (The plain grey ones are unused: their weights shrank to
# nothing.) Nothing in them is about bears or any other class, which is why they are useful for almost any photo. See
# what they make of one of yours, then step down through the layers.

# %%
LayerBrowser(nn.Sequential(normaliser(resnet), resnet), picture="chelsea")

# %% [markdown]
# ## Recap
#
# - Dropout blanks values at random and rescales the rest, in training mode only.
# - A CNN is a body of blocks, in which maps shrink and channels grow, and a head. A pooled head is small and takes any
#   size of picture.
# - Learning curves show overfitting as a gap between the training and validation loss.
# - Compare designs over several seeds. Here max pooling helped, more data helped, and dropout did not.
# - First layers learn edges and colours, without being told to.
#
# ## Review questions
#
# <details><summary>1. Your model gives a different answer each time for the same picture. What did you forget?</summary>
#
# `model.eval()`. In training mode, dropout draws a new mask on every call.
#
# </details>
# <details><summary>2. With <i>p</i> = 0.2, what can a value of 4 become in training?</summary>
#
# 0, one time in five, and otherwise 4 / 0.8 = 5. Its mean is still 4.
#
# </details>
# <details><summary>3. A body ends in 512 maps of 7 × 7. How many weights does each kind of head need for 10 classes?</summary>
#
# Dense: 512 × 49 × 10 = 250,880. Pooled: 512 × 10 = 5,120. Each has 10 biases too.
#
# </details>
# <details><summary>4. The training loss is near zero, and the validation loss is stuck far above it. What might you try?</summary>
#
# More data if you can get it, or altered copies of what you have, as `Jiggle` makes. Then a smaller network or dropout.
# Measure each over several seeds.
#
# </details>
#
# ## Further reading
#
# - Srivastava and others, [Dropout](https://jmlr.org/papers/v15/srivastava14a.html).
# - Lin, Chen and Yan, [Network in network](https://arxiv.org/abs/1312.4400), which brought in the pooled head.
# - Olah, Mordvintsev and Schubert, [Feature visualization](https://distill.pub/2017/feature-visualization/): what the
#   deeper layers respond to.
#
# Next: lesson 05 borrows ResNet-18's body, to learn from a few hundred photos.
