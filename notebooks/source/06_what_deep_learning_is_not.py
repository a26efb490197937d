# %% [markdown]
# # 06 · What deep learning is not
#
# **When is a network the wrong tool?**
#
# Five lessons of networks succeeding could leave you thinking that they always do. Here we put the usual complaints
# about them to the test, on real data. By the end you will be able to:
#
# - explain why a perfect training score proves nothing;
# - use a learning curve to choose between a network and a simpler model;
# - measure what a model costs to run, and what shrinking it costs;
# - tell a real improvement from luck, and answer someone who expects magic.
#
# Allow about 50 minutes.

# %%
import copy
import timeit
from functools import partial

import numpy as np
import pandas as pd
import torch
import torch.nn.functional as F
from sklearn.ensemble import GradientBoostingRegressor, HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.preprocessing import StandardScaler
from torch import nn
from torch.utils.flop_counter import FlopCounterMode

from convbook import finding
from convbook.bodies import load_body
from convbook.datasets import CLOTHES, load_cars, load_clothes, load_digits
from convbook.exercises import check
from convbook.plots import plot_seeds, show, show_images, subplots
from convbook.widgets.learning_curves import LearningCurves

# %% [markdown]
# We will train well over a hundred models, so we shrink our pictures to 14 × 14. There are 5,000 handwritten digits
# and 5,000 pictures of clothes. Of each, 3,000 are for training, 1,000 for choosing settings (**validation**), and
# 1,000 for the final **test**.

# %%
digits, digit_labels = load_digits()
clothes, clothes_labels = load_clothes()
digits, clothes = F.avg_pool2d(digits, 2), F.avg_pool2d(clothes, 2)
train, valid, test = np.split(np.arange(5000), [3000, 4000])

show_images(
    [*digits[:8, 0], *clothes[:8, 0]],
    "Eight small handwritten digits, and eight small pictures of clothes that fill their frames.",
    titles=[*map(str, digit_labels[:8].tolist()), *(CLOTHES[label] for label in clothes_labels[:8])],
)

# %% [markdown]
# Two small networks and one training loop serve the whole lesson. The dense network has a middle layer of 128 **units**,
# each a weighted sum of all the pixels. The **seed** fixes the random starting weights and
# the batches. AdamW is a form of gradient descent, and its **weight decay** `wd` pulls the weights towards zero. The
# learning rate falls steadily from `lr` to nothing.


# %%
def dense(width=128, inputs=196, outputs=10):
    return nn.Sequential(nn.Flatten(), nn.Linear(inputs, width), nn.ReLU(), nn.Linear(width, outputs))


def cnn(width=16):
    return nn.Sequential(
        *[nn.Conv2d(1, width, 3), nn.ReLU(), nn.MaxPool2d(2)],
        *[nn.Conv2d(width, 2 * width, 3), nn.ReLU(), nn.MaxPool2d(2)],
        *[nn.Flatten(), nn.Linear(8 * width, 10)],
    )


def fit(design, x, y, seed, steps=300, lr=0.01, wd=0.01, loss=F.cross_entropy, augment=None):
    torch.manual_seed(seed)
    model = design()
    optimiser = torch.optim.AdamW(model.parameters(), lr, weight_decay=wd)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0, steps)
    for _ in range(steps):
        rows = torch.randint(len(x), (64,))
        optimiser.zero_grad()
        loss(model(augment(x[rows]) if augment else x[rows]), y[rows]).backward()
        optimiser.step()
        schedule.step()
    return model.requires_grad_(False)


def error(model, x, y):
    """The share of pictures that the model gets wrong, in per cent."""
    return 100 * (model(x).argmax(1) != y).float().mean().item()


def parameters(model):
    return sum(parameter.numel() for parameter in model.parameters())


def summary(values):
    return f"{np.mean(values):.1f} ({min(values):.1f} to {max(values):.1f})"


SEEDS = [0, 1, 2]
print(f"dense network: {parameters(dense()):,} parameters; CNN: {parameters(cnn()):,}")

# %% [markdown]
# ## 1. It is not understanding: a network will fit anything
#
# Take 500 digits and shuffle their labels, so that no rule connects a picture to its label.
#
# **Predict:** how many of these nonsense labels can the dense network learn?

# %%
few, true_labels = digits[:500], digit_labels[:500]
nonsense = true_labels[torch.randperm(500, generator=torch.Generator().manual_seed(0))]
show_images(few[:8, 0], "Eight digits with unrelated labels.", titles=[f"“{label}”" for label in nonsense[:8]])

on_training, on_test = {}, {}
for name, labels in {"true labels": true_labels, "shuffled labels": nonsense}.items():
    trained = [fit(dense, few, labels, seed, steps=1000) for seed in SEEDS]
    on_training[name] = [error(model, few, labels) for model in trained]
    on_test[name] = [error(model, digits[test], digit_labels[test]) for model in trained]

pd.DataFrame({"training error, %": on_training, "test error, %": on_test}).map(summary)

# %% tags=["nbval-check-output"]
finding("the network learns over 95% of the nonsense", max(on_training["shuffled labels"]) < 5)
finding("and then gets over 80% of new digits wrong", min(on_test["shuffled labels"]) > 80)
finding("with true labels it gets under 20% wrong", max(on_test["true labels"]) < 20)

# %% [markdown]
# All of them, or nearly. (Throughout, a figure is the mean over seeds, with the range in brackets.) With some fifty
# parameters for each example, the network has room to learn the answers by heart. This is **overfitting** in its
# purest form: on new digits it is no better than a guess, which is wrong 90% of the time.
#
# Now look at the training column alone. You could not tell which network had learned something. **Only data that the
# model has never seen can tell you.** Notice, too, that the same oversized network did find a pattern when there was
# one. Many parameters allow overfitting; they don't force it.
#
# ### Exercise 1: count the parameters
#
# A dense network has layers of the given `widths`, from input to output: ours is `[196, 128, 10]`. How many weights
# and biases does it hold?


# %% tags=["exercise"]
def dense_parameters(widths):
    return ...


check("dense_parameters", dense_parameters)

# %% [markdown]
# <details><summary>Hint</summary>
#
# `zip(widths, widths[1:])` gives each layer's inputs and outputs. Each output has a weight for every input, and a bias.
#
# </details>
# <details><summary>Solution</summary>
#
# ```python
# def dense_parameters(widths):
#     return sum((inputs + 1) * outputs for inputs, outputs in zip(widths, widths[1:]))
# ```
#
# </details>
#
# ## 2. It is not frugal: it needs more data
#
# Lesson 04's learning curves followed the epochs. Another kind of **learning curve** shows the test error against the
# number of training examples. We will draw one for each of three
# kinds of model:
#
# - a **linear model**, which is one weighted sum of the inputs;
# - **boosted trees**: many small decision trees, each trained to correct those before it;
# - our dense network.
#
# Beside the digits we try a table: 1,436 real used Toyota Corollas, whose prices we predict from age, mileage and
# equipment. (We leave out the engine size `cc`, which has a typing error.)

# %%
cars = load_cars()
facts = cars.select_dtypes("number").drop(columns=["id", "price", "cc"])
car_train, car_valid, car_test = np.split(np.random.RandomState(0).permutation(len(cars)), [900, 1136])
print(f"{facts.shape[1]} columns of numbers, such as:")
cars[["age", "km", "hp", "weight", "airco", "price"]].sample(4, random_state=0)

# %% [markdown]
# Each function below trains one model on the given rows, and returns its error on some others. For the cars that is
# how far off the price is on average, in per cent. Their columns, and the logarithm of the price, are scaled using the
# training rows alone.


# %%
def car_error(model, setting, rows, scored, seed):
    x = torch.tensor(StandardScaler().fit(facts.iloc[rows]).transform(facts), dtype=torch.float32)
    log_price = torch.tensor(np.log(cars["price"].to_numpy()), dtype=torch.float32)
    centre, spread = log_price[rows].mean(), log_price[rows].std()
    y = (log_price - centre) / spread
    if model == "dense network":
        design = partial(dense, inputs=x.shape[1], outputs=1)
        guess = fit(design, x[rows], y[rows, None], seed, wd=setting, loss=F.mse_loss)(x[scored])[:, 0]
    else:
        trees = GradientBoostingRegressor(max_depth=setting, random_state=seed)
        learner = Ridge(alpha=setting) if model == "linear" else trees
        guess = torch.tensor(learner.fit(x[rows].numpy(), y[rows].numpy()).predict(x[scored].numpy()))
    return 100 * ((guess * spread + centre - log_price[scored]).exp() - 1).abs().mean().item()


def digit_error(model, setting, rows, scored, seed):
    if model == "dense network":
        network = fit(dense, digits[rows], digit_labels[rows], seed, lr=setting)
        return error(network, digits[scored], digit_labels[scored])
    x, y = digits.flatten(1).numpy(), digit_labels.numpy()
    quick = {"max_iter": 30, "learning_rate": 0.3, "max_bins": 16, "max_features": 0.2, "l2_regularization": 1}
    trees = HistGradientBoostingClassifier(max_depth=setting, min_samples_leaf=2, random_state=seed, **quick)
    learner = LogisticRegression(C=setting, max_iter=1000) if model == "linear" else trees
    return 100 * (1 - learner.fit(x[rows], y[rows]).score(x[scored], y[scored]))


print(f"A linear model trained on 100 cars is off by {car_error('linear', 10, car_train[:100], car_valid, 0):.1f}%.")

# %% [markdown]
# To be fair to all, at every size each model tries three values of one setting, and keeps the best on the validation
# data. The setting is the strength of a penalty on large weights for the linear models (`alpha`, `C`), the depth for
# the trees, and the weight decay or learning rate for the network. Then it is tested with three seeds, each of which draws its own training examples. This takes a little while.
#
# **Predict:** on which data will the network win, and from what size?


# %%
def learning_curves(data, measure, parts, sizes, settings):
    train, valid, test = parts
    for size in sizes:
        samples = {seed: np.random.RandomState(seed).permutation(train)[:size] for seed in SEEDS}
        for model, choices in settings.items():
            best = min((measure(model, choice, samples[SEEDS[0]], valid, 0), choice) for choice in choices)[1]
            for seed, rows in samples.items():
                yield {"data": data, "model": model, "size": size, "error": measure(model, best, rows, test, seed)}


car_settings = {"linear": [1, 10, 100], "boosted trees": [1, 2, 4], "dense network": [0.3, 3, 10]}
digit_settings = {"linear": [0.3, 3, 30], "boosted trees": [2, 3, 4], "dense network": [0.003, 0.01, 0.03]}
runs = pd.DataFrame(
    [
        *learning_curves("cars", car_error, (car_train, car_valid, car_test), [30, 100, 300, 900], car_settings),
        *learning_curves("digits", digit_error, (train, valid, test), [30, 100, 300, 900, 3000], digit_settings),
    ]
)
LearningCurves(runs)

# %% [markdown]
# Move the slider, then switch to the digits. Here are the same runs as numbers:

# %%
curves = runs.pivot_table("error", ["data", "size"], "model", sort=False)
curves["network's lead over linear"] = lead = curves["linear"] - curves["dense network"]
curves.round(1)

# %% tags=["nbval-check-output"]
finding("on the cars, the network never leads the linear model by a point", lead["cars"].max() < 1)
finding("with all the cars, the three are within 1.5 points", np.ptp(curves.loc["cars", 900].iloc[:3]) < 1.5)
finding("with 30 digits, every model gets over a third wrong", curves.loc["digits", 30].iloc[:3].min() > 33.3)
finding("with 900 digits, the network is ahead of the linear model", lead["digits", 900] > 0)
finding("with 3,000 digits, it leads by over 2 points", lead["digits", 3000] > 2)

# %% [markdown]
# On the cars the network never earns its keep. A price falls fairly steadily with age and mileage, the linear model
# assumes just that, and the network must spend examples finding it out. With all 900 it has merely caught up.
#
# On the digits the folklore is only half right. With 30 examples all three are bad, but the network needs a few hundred at
# most, not millions, to pull ahead, and it stays ahead, since the linear model is limited to what one weighted sum can express. So
# **how much data a network needs depends on what it is up against**. It pays only where there is a pattern that
# simpler models miss, and enough examples to find it.
#
# ## 3. It is not light
#
# A model is trained once and run many times, perhaps on a phone with a battery. Its weights take 4 bytes each. Let us
# weigh and time a linear model and two of lesson 05's bodies, on one 224 × 224 photo. (Speed doesn't depend on what
# the weights are, so untrained ones will do.)


# %%
def milliseconds(model, x):
    with torch.no_grad():
        return 1000 * min(timeit.repeat(lambda: model(x), number=1, repeat=10))


def million_operations(model, x):
    with torch.no_grad(), FlopCounterMode(display=False) as counter:
        model(x)
    return counter.get_total_flops() / 1e6


photo = torch.rand(1, 3, 224, 224)
on_photos = {
    "linear, 10 classes": nn.Sequential(nn.Flatten(), nn.Linear(photo.numel(), 10)),
    "MobileNetV3, made for phones": load_body("mobilenetv3_small_100", pretrained=False),
    "ResNet-18": load_body("resnet18", pretrained=False),
}
costs = pd.DataFrame(
    [
        [4 * parameters(model) / 1e6, million_operations(model, photo), milliseconds(model, photo)]
        for model in on_photos.values()
    ],
    index=list(on_photos),
    columns=["weights, MB", "million operations", "ms for one photo"],
)
costs.round(2)

# %% tags=["nbval-check-output"]
weight_ratio, work_ratio, _ = costs.loc["ResNet-18"] / costs.loc["linear, 10 classes"]
finding("ResNet-18 is over 5 times the size of the linear model", weight_ratio > 5)
finding("and does over 1,000 times the arithmetic", work_ratio > 1000)

# %% [markdown]
# Your times will differ from ours, but the order should not. Time outgrows size because a convolution uses each weight
# again at every position. And ResNet-18 counts as a small network.
#
# There are two simple ways to shrink one. We can make it **narrower**, with fewer channels. Or we can **quantise** it:
# round each weight to one of a few evenly spaced values, so that it can be stored in fewer bits than the usual 32.


# %%
def quantise(weights, bits):
    step = weights.abs().max() / (2 ** (bits - 1) - 1)
    return (weights / step).round() * step


example = torch.tensor([0.9, -0.5, 0.2, 0.05])
for bits in [8, 4, 2]:
    print(f"{bits} bits:", [round(weight, 3) for weight in quantise(example, bits).tolist()])

# %% [markdown]
# **Predict:** 8 bits make the weights four times smaller. How much accuracy will that cost on the digits?


# %%
def quantised(model, bits):
    model = copy.deepcopy(model)
    for weights in model.parameters():
        weights.copy_(quantise(weights, bits))
    return model


def on_digits(design):
    return [fit(design, digits[train], digit_labels[train], seed) for seed in SEEDS]


wide = on_digits(partial(cnn, 32))
versions = {
    "CNN, 32 channels": (wide, 32),
    **{f"the same, in {bits} bits": ([quantised(model, bits) for model in wide], bits) for bits in [8, 4, 2]},
    "CNN, 6 channels": (on_digits(partial(cnn, 6)), 32),
    "linear": (on_digits(lambda: nn.Sequential(nn.Flatten(), nn.Linear(196, 10))), 32),
}
shrunk = pd.DataFrame(
    [
        [parameters(models[0]) * bits / 8000, milliseconds(models[0], digits[test])]
        + [[error(model, digits[test], digit_labels[test]) for model in models]]
        for models, bits in versions.values()
    ],
    index=list(versions),
    columns=["weights, kB", "ms for 1,000 digits", "test error, %"],
)
shrunk.assign(**{"test error, %": shrunk["test error, %"].map(summary)}).round(2)

# %% tags=["nbval-check-output"]
extra = shrunk["test error, %"].map(np.mean) - np.mean(shrunk["test error, %"].iloc[0])
wide_work, narrow_work = (million_operations(cnn(width), digits[:1]) for width in (32, 6))
finding("8 bits cost under half a point", extra["the same, in 8 bits"] < 0.5)
finding("2 bits cost over 10 points", extra["the same, in 2 bits"] > 10)
finding("the narrow CNN does under a tenth of the arithmetic", narrow_work < wide_work / 10)
finding("and it costs over a point", extra["CNN, 6 channels"] > 1)

# %% [markdown]
# Next to nothing, which is why 8 bits are the usual choice on phones. Four bits begin to cost, and two ruin it. Our
# rounded model is no faster, since torch still multiplies 32-bit numbers here; the speed comes on hardware that does
# 8-bit arithmetic. The narrow network is faster anywhere, and pays in mistakes. The linear model is faster still.
#
# ### Exercise 2: prune
#
# A third way to shrink is to **prune**: keep the `keep` weights that are furthest from zero, and set the rest to zero.


# %% tags=["exercise"]
def prune(weights, keep):
    return ...


check("prune", prune)

# %% [markdown]
# <details><summary>Hint</summary>
#
# `values.flatten().topk(keep).values[-1]` is the smallest of the `keep` largest values. A large negative weight matters
# as much as a large positive one.
#
# </details>
# <details><summary>Solution</summary>
#
# ```python
# def prune(weights, keep):
#     smallest_kept = weights.abs().flatten().topk(keep).values[-1]
#     return weights * (weights.abs() >= smallest_kept)
# ```
#
# Then try it on the CNN. How small can `share` get before the error doubles?
#
# ```python
# share, pruned = 0.5, copy.deepcopy(wide[0])
# for weights in pruned.parameters():
#     weights.copy_(prune(weights, max(1, int(share * weights.numel()))))
# error(pruned, digits[test], digit_labels[test])
# ```
#
# </details>
#
# ## 4. It is not a settled theory
#
# No formula tells you how wide a network should be, or which trick will help. What we have is rules of thumb, such as
# this one: *move each training picture by a pixel or so, at random; it is free extra data.*
#
# **Predict:** will it help the dense network on 1,000 digits? And on 1,000 clothes?


# %%
def shift(pictures):
    down, across = torch.randint(3, (2,)).tolist()
    return F.pad(pictures, [1, 1, 1, 1])[:, :, down : down + 14, across : across + 14]


shifting = {}
figure, panels = subplots(1, 2, size=(7.4, 1.9))
for axes, data, x, y in zip(panels, ["digits", "clothes"], [digits, clothes], [digit_labels, clothes_labels]):
    shifting[data] = {
        name: [error(fit(dense, x[:1000], y[:1000], seed, 600, augment=change), x[test], y[test]) for seed in SEEDS]
        for name, change in {"as they are": None, "shifted": shift}.items()
    }
    plot_seeds(axes, shifting[data], data)
show(figure, "Shifting lowers the error on digits with every seed, and raises it on clothes with every seed.")

# %% tags=["nbval-check-output"]
change = {data: np.mean(errors["shifted"]) - np.mean(errors["as they are"]) for data, errors in shifting.items()}
finding("shifting helps on digits, by over a point", change["digits"] < -1)
finding("shifting hurts on clothes, by over a point", change["clothes"] > 1)

# %% [markdown]
# Same network, same trick, opposite results. Afterwards it is easy to tell a story: handwriting wanders about, while
# these clothes were all centred and scaled to fill the frame, so a shifted coat is like none in the test set. With a
# larger network or longer training the result might change again. You find out by trying.
#
# And trying has its own trap. Suppose that a colleague widens the network from 128 units to 136, runs each once, and
# reports an improvement. Let us run each ten times.

# %%
by_width = {
    f"{width} units": [
        error(fit(partial(dense, width), digits[train], digit_labels[train], seed), digits[test], digit_labels[test])
        for seed in range(10)
    ]
    for width in [128, 136]
}
figure, axes = subplots(size=(7.4, 1.9))
plot_seeds(axes, by_width, "Two widths, ten seeds each")
show(figure, "Two rows of dots that overlap widely. Their means are much closer than the dots are spread.")

gaps = np.subtract.outer(*by_width.values())  # every run of one width against every run of the other
print(f"Comparing single runs, widening gains anything from {gaps.min():+.1f} to {gaps.max():+.1f} points.")
print(f"Comparing the means, it gains {gaps.mean():+.2f}.")

# %% tags=["nbval-check-output"]
finding("single runs can show either width winning", gaps.min() < 0 < gaps.max())
finding("the means differ by less than the seeds do", abs(gaps.mean()) < min(map(np.ptp, by_width.values())))

# %% [markdown]
# With one run of each, your colleague could have "shown" either. **Before you believe a gain, compare it with the
# spread between seeds.** The shifting results above pass that test; this one doesn't.
#
# ### Exercise 3: how often would we win?
#
# Given the errors of some runs of our model and some of theirs, return the share of all pairs (one run of each) in
# which ours is strictly lower. Near 0.5, a single comparison is a coin toss.


# %% tags=["exercise"]
def share_of_wins(ours, theirs):
    return ...


check("share_of_wins", share_of_wins)

# %% [markdown]
# <details><summary>Hint</summary>
#
# Two loops, not `zip`: the lists may differ in length. `True` counts as 1 in a sum.
#
# </details>
# <details><summary>Solution</summary>
#
# ```python
# def share_of_wins(ours, theirs):
#     return sum(our < their for our in ours for their in theirs) / (len(ours) * len(theirs))
# ```
#
# Try `share_of_wins(*by_width.values())`, and the same for `shifting["clothes"]`.
#
# </details>
#
# ## 5. It is not magic
#
# Sooner or later someone will ask you to "just use AI" on their problem. These questions turn that into a plan, or
# save you both some months.
#
# 1. **Is the answer in the input?** If an expert could not tell from the same data, ask why a network could.
# 2. **How many labelled examples are there?** With a few hundred, use a simple model or a pretrained body.
# 3. **What does the simplest method score?** That is the number to beat, and it may be enough.
# 4. **Was the score measured on unseen data**, like the data that it will meet, and with several seeds?
# 5. **Where must it run**, how quickly, and who will look after it?
# 6. **What happens when it is wrong?** It will be, sometimes with confidence.
#
# ## 6. What it is: a language for hints
#
# After all that, why use networks? Because you can *build what you know into their shape*. A convolution says
# "neighbouring pixels belong together, and a pattern means the same anywhere". To see what that hint is worth, we can
# make it false, by scrambling the pixels of every digit in one fixed way.
#
# **Predict:** what will scrambling do to the dense network, and to the CNN?

# %%
order = torch.randperm(196, generator=torch.Generator().manual_seed(0))
scrambled = digits.flatten(1)[:, order].view(-1, 1, 14, 14)
show_images([*digits[:4, 0], *scrambled[:4, 0]], "Four digits, and the same four scrambled into speckle.")

hints = {
    data: {
        name: [error(fit(design, x[:900], digit_labels[:900], seed), x[test], digit_labels[test]) for seed in SEEDS]
        for name, design in {"dense network": dense, "CNN": cnn}.items()
    }
    for data, x in {"900 digits": digits, "900 scrambled digits": scrambled}.items()
}
figure, panels = subplots(1, 2, size=(7.4, 1.9), sharex=True)
for axes, data in zip(panels, hints):
    plot_seeds(axes, hints[data], data)
show(figure, "The CNN beats the dense network on real digits and loses on scrambled ones. The dense one is unmoved.")

# %% tags=["nbval-check-output"]
plain, mixed_up = ({name: np.mean(errors) for name, errors in group.items()} for group in hints.values())
finding("a true hint helps: the CNN wins by over 2 points", plain["CNN"] < plain["dense network"] - 2)
finding("a false hint hurts: scrambled, it loses by over 2", mixed_up["CNN"] > mixed_up["dense network"] + 2)
finding("the dense network barely notices", abs(plain["dense network"] - mixed_up["dense network"]) < 1.5)

# %% [markdown]
# The dense network never knew which pixels were neighbours, so it has lost nothing. The CNN was told, and wins with
# under a quarter of the parameters, as long as what it was told is true. A good hint does the work of more data.
#
# ## Recap
#
# - A network can memorise nonsense, so only a score on unseen data means anything.
# - On a small table, a linear model or boosted trees are hard to beat. A network pulls ahead given a pattern that they
#   miss, and enough data to find it.
# - Networks are large and slow beside linear models. Eight-bit weights are nearly free; further shrinking costs.
# - Rules of thumb can reverse from one data set to the next, and small gains are often the luck of the seed.
# - The real strength is that an architecture can carry what you know.
#
# ## Review questions
#
# <details><summary>1. A model scores 100% on its training data. What have you learned?</summary>
#
# That it is large enough to fit that data, and that the training loop works. Nothing about new data: ours did as well
# on shuffled labels.
#
# </details>
# <details><summary>2. A shop has 400 rows of past sales and wants a forecast. What do you try first?</summary>
#
# The simplest guess, such as last year's figure, then a linear model and boosted trees. A network is worth trying if
# its learning curve is still falling where theirs have levelled off.
#
# </details>
# <details><summary>3. How much room do ResNet-18's 11 million weights take in 32 bits, and in 8?</summary>
#
# About 44 MB and 11 MB. Running it also takes memory for the feature maps.
#
# </details>
# <details><summary>4. You try twenty small changes, once each, and the best gains half a point. Is it real?</summary>
#
# You can't tell yet. The best of twenty runs would look good even if no change did anything. Run that one again, and
# the original, with several new seeds, and judge them on data that played no part in the choice.
#
# </details>
#
# ## Further reading
#
# - Zhang and others, [Understanding deep learning requires rethinking generalization](https://arxiv.org/abs/1611.03530):
#   the shuffled-label experiment at full size.
# - Grinsztajn, Oyallon and Varoquaux, [Why do tree-based models still outperform deep learning on tabular
#   data?](https://arxiv.org/abs/2207.08815)
# - Bouthillier and others, [Accounting for variance in machine learning benchmarks](https://arxiv.org/abs/2103.03098).
#
# Next: lesson 07 adds a photo to each of the cars, and uses the network's shape to say how photo and table should meet.
