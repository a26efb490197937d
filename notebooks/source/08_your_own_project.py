# %% [markdown]
# # 08 · Your own project
#
# **What can a network do with *your* photos, and how sure can you be?**
#
# So far we chose the data. Now you do. By the end of this lesson you will be able to:
#
# - pick a project that is worth doing and small enough to finish;
# - train a classifier on your own photos, or a price model on your own table with photos;
# - report a score with its uncertainty, and say whether the photo helps;
# - save a model, and use it tomorrow on something new.
#
# Allow about 60 minutes with the bundled data, and an afternoon with your own.
#
# ## 1. Choose a project
#
# - **Start from a problem that someone has.** "My aunt spends her Sundays sorting photos of her hens" beats "I want
#   to try a transformer". That person can tell you which mistakes matter, and what would be good enough.
# - **Pick one that a small computer can manage.** A few hundred to a few thousand photos and a frozen body give an
#   answer in a minute, so you can try twenty ideas in an evening. If you can't see the answer in a small photo
#   yourself, the model probably can't either.
# - **Build the simplest thing that works first**, all the way from the files to a prediction. Every later idea then
#   has a score to beat.
# - **Dig into one thing rather than all.** Better labels, one kind of mistake, or one design: a single question
#   answered well teaches more than five half-tried.
#
# This notebook is that simplest thing, for two kinds of data.
#
# | Route | You have | Set `SOURCE` to |
# |---|---|---|
# | A: sort photos | One subfolder of photos for each class, such as `pets/cat` and `pets/dog` | The folder, or a zip of it |
# | B: predict a price | A table with a column of prices (or any amount above zero) and a column of photo file names | The CSV, TSV or .xlsx file, or a zip of it with its photos. Or a downloaded folder of [DVM-CAR](https://deepvisualmarketing.github.io), a large set of real car adverts |
#
# Run it once as it stands. Then change `SOURCE` and run all cells again. In Colab, first upload a zip through the
# Files pane on the left.

# %% tags=["parameters"]
SOURCE = "cutouts"  # for example "pets.zip" or "cars/listings.csv"
TARGET = "price"  # route B: the column to predict
PHOTO = "photo"  # route B: the column that names each row's photo
BODY, SIZE, SEED = "resnet18.tv_in1k", 160, 0  # the pretrained body, the side of its input, and all random choices

# %%
import copy
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import torch
import torch.nn.functional as F
from sklearn.ensemble import GradientBoostingRegressor
from torch import nn

from convbook import extract_features, finding, load_listings, load_model, load_photos, save_model
from convbook.bodies import FrozenBody
from convbook.columns import choose_columns, encode, fit_columns, listing_groups
from convbook.crops import load_crop
from convbook.example_listings import simulated_listings
from convbook.exercises import check
from convbook.listings import find_table
from convbook.plots import show, show_images, subplots
from convbook.predictors import PhotoClassifier, PriceModel, Standardise, Trees
from convbook.splits import split
from convbook.training import Learner, photo_loaders, quiet
from convbook.widgets.prediction import TryClassifier, TryPriceModel

# %% [markdown]
# Your data takes the route that suits it. The other route runs on bundled data, as a worked example, and the last
# section repeats the answer for yours. The text, and the lines marked ✓, describe the bundled data. A ✗ on your own
# data is a result, not a mistake.

# %%
if find_table(SOURCE, TARGET, PHOTO):
    route, photo_source, table_source, target, photo = "B", "cutouts", SOURCE, TARGET, PHOTO
else:
    route, photo_source, table_source, target, photo = "A", SOURCE, simulated_listings(), "price", "photo"

photo_name, table_name = (Path(source).resolve().stem for source in (photo_source, table_source))
print(f"Route A runs on {photo_name}, and route B on {table_name}. Your SOURCE takes route {route}.")

# %% [markdown]
# ## 2. Three rules for an honest score
#
# **Divide the data in three.** Models learn from the **training** set. We choose among them on the **validation** set.
# The **test** set is for the final report alone: the winner of a contest is partly lucky, so its validation score
# flatters it.
#
# **Keep relatives together.** If a photo is in the training set and its copy is in the test set, the model can score
# by remembering. That is a **leak**, and real data is full of them: resized copies, repeated rows, six photos of one
# advert. So relatives share a **group** number, and `split` deals out whole groups.
#
# ### Exercise 1: measure a leak
#
# You are given the group of each training row and of each test row, as two lists. Return the share of test *rows*
# whose group also appears in training.


# %% tags=["exercise"]
def leaked_share(train_groups, test_groups):
    return ...


check("leaked_share", leaked_share)

# %% [markdown]
# <details><summary>Hint</summary>
#
# `group in seen` is `True` or `False`, and `sum` counts the `True`s.
#
# </details>
# <details><summary>Solution</summary>
#
# ```python
# def leaked_share(train_groups, test_groups):
#     seen = set(train_groups)
#     return sum(group in seen for group in test_groups) / len(test_groups)
# ```
#
# </details>
#
# **Say how sure you are.** Another test set would give another score. The **bootstrap** shows how different: draw
# groups from the test set at random, with replacement, until there are as many as before, and score those. Do it 2,000
# times, and the middle 95% of the scores is the **95% interval**. We draw groups, because six photos of one car are
# not six separate pieces of evidence. The formulas of lessons 05 and 07 could not allow for that.
#
# **Predict:** a model gets 40 of 50 test photos right. How wide is its interval? And at 400 of 500?


# %%
def interval(scores, groups, draws=2000):
    """The mean of one score a row, and the two ends of its 95% interval."""
    scores, group = np.asarray(scores, dtype=float), np.unique(groups, return_inverse=True)[1]
    totals, sizes = np.bincount(group, scores), np.bincount(group)
    chance = np.random.default_rng(0)
    picks = (chance.integers(len(sizes), size=len(sizes)) for _ in range(draws))
    means = [totals[pick].sum() / sizes[pick].sum() for pick in picks]
    return scores.mean(), *np.percentile(means, [2.5, 97.5])


for count in (50, 500):
    right = np.arange(count) < 0.8 * count
    print("{} photos: {:.0%}, interval {:.0%} to {:.0%}".format(count, *interval(right, groups=np.arange(count))))

# %% [markdown]
# Ten times the photos make the interval only about three times narrower. It covers the luck of the test set, and
# nothing else: not another training run, and not photos unlike the ones that you collected. With fewer than about 20
# test groups, or a score near 100%, it comes out too hopeful.
#
# Both routes train small layers on precomputed features, so one training loop serves them both. Each step uses every
# training row. `weight_size` will be added to the loss as a **penalty**, which keeps the weights small and so holds back
# overfitting.


# %%
def fit(model, loss, steps=300):
    optimiser = torch.optim.Adam(model.parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, max_lr=0.02, total_steps=steps)
    for _ in range(steps):
        optimiser.zero_grad()
        loss().backward()
        optimiser.step()
        schedule.step()
    return model.eval()


def weight_size(layers):
    return sum(weights.square().sum() for weights in layers.parameters() if weights.ndim > 1)


def linear_on(features, outputs):
    """One linear layer on standardised features. It starts at zero, with no opinion."""
    linear = nn.Linear(features.shape[1], outputs)
    nn.init.zeros_(linear.weight)
    nn.init.zeros_(linear.bias)
    return nn.Sequential(Standardise(features), linear)


# %% [markdown]
# ## 3. Route A: sort photos into classes
#
# ### Look first
#
# The loader names any file that it can't read, and any photo that it finds under two labels.

# %%
photos = load_photos(photo_source)
labels = torch.tensor([photos.classes.index(label) for label in photos.labels])
train, valid, test = split(photos.groups, photos.labels, photos.parts, seed=SEED)
print(photos)
print(f"{len(train):,} for training, {len(valid):,} for validation and {len(test):,} for the test")

# %% [markdown]
# Here are some training photos as the model will see them, small and cropped square. Could you label them? Is there a
# short cut, such as one class always photographed indoors?

# %%
some = np.random.default_rng(SEED).permutation(train)[:16]
show_images(
    [load_crop(photos.paths[row], SIZE) for row in some],
    "A sample of the training photos, each with its class.",
    titles=[photos.labels[row][:14] for row in some],
)

# %% [markdown]
# ### Three ways to train a head
#
# These are the ways of lesson 05, cheapest first. **Precomputed features** (mode 2): run the frozen body once over every photo,
# and train a head on the results.


# %%
def train_head(features, labels):
    head = linear_on(features, len(photos.classes))
    return fit(head, lambda: F.cross_entropy(head(features), labels) + 0.01 * weight_size(head))


features = extract_features(photos.paths, BODY, SIZE)
heads = {"precomputed features": train_head(features[train], labels[train])}
print(f"{len(train):,} training rows of {features.shape[1]} features")

# %% [markdown]
# **Cached views:** add the features of a few augmented copies of each *training* photo. They too are computed only once.

# %%
views = [extract_features([photos.paths[row] for row in train], BODY, SIZE, view=view) for view in (1, 2)]
with_views = torch.cat([features[train], *views])
heads["cached views"] = train_head(with_views, labels[train].repeat(1 + len(views)))
print(f"{len(with_views):,} training rows")

# %% [markdown]
# **In-loop augmentation** (mode 1): a fresh view of each photo in every epoch, which means running the body every time. To
# spare it the slow start, we carry on from a copy of the first head.

# %%
network = nn.Sequential(FrozenBody(BODY, SIZE), copy.deepcopy(heads["precomputed features"]))
loaders = photo_loaders(photos.paths, labels, train, valid, size=SIZE, seed=SEED)
learn = quiet(Learner(loaders, network, loss_func=nn.CrossEntropyLoss()))
learn.fit_one_cycle(2, 1e-3)
heads["in-loop augmentation"] = network[1].cpu().eval()
print("validation loss after each epoch:", *(f"{epoch[1]:.2f}" for epoch in learn.recorder.values))

# %% [markdown]
# We choose on the validation photos, and a tie goes to the cheaper method. Only then do we look at the test photos,
# beside a **baseline** that anything useful must beat: always guessing the commonest class. "From" and "to" are the
# ends of the 95% interval.

# %%
with torch.no_grad():
    scores = {name: head(features) for name, head in heads.items()}
correct = {name: (each.argmax(1) == labels).numpy() for name, each in scores.items()}
best_head = max(heads, key=lambda name: correct[name][valid].mean())
correct["commonest class"] = (labels == labels[train].mode().values).numpy()

accuracy = pd.DataFrame(
    {name: [right[valid].mean(), *interval(right[test], photos.groups[test])] for name, right in correct.items()},
    index=["validation", "test", "test, from", "test, to"],
).T
print(f"Accuracy in per cent. Chosen on validation: {best_head}.")
(100 * accuracy).round(1)

# %% tags=["nbval-check-output"]
finding(
    "the chosen head's whole interval lies above the baseline's",
    accuracy.loc[best_head, "test, from"] > accuracy.loc["commonest class", "test, to"],
)
finding(
    "the three methods' intervals overlap",
    accuracy.loc[list(heads), "test, from"].max() <= accuracy.loc[list(heads), "test, to"].min(),
)

# %% [markdown]
# On the cut-outs, the pretrained body does the work, and the gaps between the methods are small beside their intervals.
# If another method beat the chosen one on the test photos, resist switching: that would turn the test set into a second
# validation set.
#
# ### Study the mistakes
#
# A **confusion matrix** counts the photos of each true class (a row) by the class that the model gave them (a column).
# We use the validation photos, because what we see here will tempt us to change things.

# %%
guesses, count = scores[best_head].argmax(1), len(photos.classes)
confusion = torch.bincount(labels[valid] * count + guesses[valid], minlength=count**2).reshape(count, count)

figure, axes = subplots(size=(min(7.4, 3 + count / 4), min(7, 2.6 + count / 4)))
axes.imshow(confusion, cmap="Blues")
axes.set_xticks(range(count), photos.classes, rotation=45, ha="right", parse_math=False)
axes.set_yticks(range(count), photos.classes, parse_math=False)
axes.set(xlabel="the model's answer", ylabel="true class", title="Validation photos")
axes.grid(False)
for row, column in confusion.nonzero().tolist():
    ink = "white" if confusion[row, column] > confusion.max() / 2 else "black"
    axes.text(column, row, confusion[row, column].item(), ha="center", va="center", color=ink)
show(figure, "A confusion matrix. Right answers lie on its diagonal, and mistakes off it.")

# %% [markdown]
# ### Exercise 2: which class suffers?
#
# One accuracy can hide a small class that is always wrong. A class's **recall** is the share of its photos that the
# model gets right. Return the recall of every class, given a confusion matrix.


# %% tags=["exercise"]
def recall_of_each(confusion):
    return ...


check("recall_of_each", recall_of_each)

# %% [markdown]
# <details><summary>Hint</summary>
#
# `confusion.diag()` holds the right answers. Are all of a class's photos in one row, or in one column?
#
# </details>
# <details><summary>Solution</summary>
#
# ```python
# def recall_of_each(confusion):
#     return confusion.diag() / confusion.sum(dim=1)
# ```
#
# Dividing by the column sums gives **precision** instead: how often the model is right when it names that class.
#
# </details>
#
# Now the worst mistakes: the photos whose true class got the lowest probability. (If there are few mistakes, near misses
# fill the row.) In real data some of these are wrong labels, and mending those is often the cheapest gain there is.

# %%
chance_of_truth = scores[best_head].softmax(1)[range(len(labels)), labels].numpy()
worst = valid[chance_of_truth[valid].argsort()[:6]]
show_images(
    [load_crop(photos.paths[row], SIZE) for row in worst],
    "The six validation photos on which the model did worst, with the true class and the model's answer.",
    titles=[f"is {photos.labels[row][:14]}\nsaid {photos.classes[guesses[row]][:14]}" for row in worst],
)
print(*("/".join(photos.paths[row].parts[-2:]) for row in worst), sep="\n")

# %% [markdown]
# ### Keep it
#
# A head is no use without the names of its classes, and the body and size that made its features, so we save them
# together. Many model files are Python *pickles*, which can run any code when opened. This one holds only numbers and
# text. It never replaces an earlier model: with `keep_both`, a different one gets a number after its name.
# Both routes save their model in the folder `models`, the worked example too; delete any that you don't want.

# %%
classifier = PhotoClassifier(heads[best_head], photos.classes, BODY, SIZE)
classifier_file = save_model(classifier, f"models/{photo_name}-classifier.safetensors", keep_both=True)
print(classifier_file)

# %% [markdown]
# The widget uses the model as loaded from that file. Give it a photo of your own, and then one that belongs to none of
# the classes. It has no way to say "none of these".

# %%
TryClassifier(load_model(classifier_file), photos.paths[test[0]])

# %%
score, low, high = accuracy.loc[best_head, ["test", "test, from", "test, to"]]
answer_a = f"""Sorting {photo_name}, with {best_head}:
{score:.0%} of {len(test):,} test photos are right (95% interval {low:.0%} to {high:.0%}).
Guessing the commonest class gets {accuracy.loc["commonest class", "test"]:.0%}."""
print(answer_a)

# %% [markdown]
# ## 4. Route B: a price from a table and a photo
#
# ### Look first
#
# The bundled listings are the Corollas of lesson 07. Their ages, mileages and equipment are real. Their **pictures,
# damage and declared condition are simulated**, and the damage lowers the price by a rule of ours. They are written to
# a file as a dealer might type them, with cells such as `46 986 km` and `€ 13.500`.
#
# `load_listings` turns such cells into numbers, and names each row that it has to leave out. Where a file could mean two
# things, it stops and says which option to add to this call.

# %%
listings = load_listings(table_source, target, photo)
print(f"{table_name}: {len(listings):,} listings, from {listings[target].min():,.0f} to {listings[target].max():,.0f}")
listings.drop(columns=photo).head().convert_dtypes()

# %% [markdown]
# Are the lowest and highest prices real? A placeholder such as 1 would swamp every average below. To drop such rows,
# add a line like `listings = listings[listings[target] > 100]` to the cell above.
#
# Rows that share an advert or a photo, or that repeat each other, form one group.

# %%
groups = listing_groups(listings, target, photo)
train_rows, valid_rows, test_rows = split(groups, seed=SEED)
print(f"{len(set(groups)):,} groups")
print(f"{len(train_rows):,} rows for training, {len(valid_rows):,} for validation and {len(test_rows):,} for the test")

some = listings.iloc[np.random.default_rng(SEED).permutation(train_rows)[:5]]
show_images(
    [load_crop(path, SIZE) for path in some[photo]],
    "A sample of the training listings' photos, each with its price.",
    titles=[f"{table_name[:18]}\n{target} {price:,.0f}" for price in some[target]],
)

# %% [markdown]
# Next, the columns to learn from. An identifier says nothing about a new listing, though it can give away an old one:
# in a file sorted by price, the row number predicts the price perfectly. `choose_columns` sets such columns aside.
#
# One leak it cannot find for you is a column that you would **not know at the time of predicting**, such as the
# commission paid on the sale. Read the list, and remove any such name by adding a line like
# `names.remove("commission")`.

# %%
names = choose_columns(listings, target, photo)
print("Learning from:", ", ".join(names))

# %% [markdown]
# Numbers are standardised, and each category gets an input of its own, all as learned from the training rows alone. We
# predict the logarithm of the price, also standardised, so that being 10% off counts the same for cheap and dear.

# %%
photo_features = extract_features(listings[photo], BODY, SIZE)
prices = torch.tensor(listings[target].to_numpy()).float()


class Prepared:
    """Every listing's inputs and target, scaled as the training `rows` suggest."""

    def __init__(self, rows):
        self.rows, self.columns = rows, fit_columns(listings.iloc[rows], names)
        self.table = encode(self.columns, listings)
        self.centre, self.spread = prices[rows].log().mean(), prices[rows].log().std().clamp(min=1e-6)
        self.wanted = (prices.log() - self.centre) / self.spread


data = Prepared(train_rows)
for column in data.columns:
    print(f"{column.name}: {f'{len(column.categories)} categories' if column.kind == 'category' else column.kind}")
print(f"Inputs for each listing: {data.table.shape[1]} from the table and {photo_features.shape[1]} from its photo.")

# %% [markdown]
# ### Four models
#
# Our network is a simpler relative of lesson 07's two branches, since a pretrained body has already done the looking.
# Each branch ends in one number, and the two are added. Adding logarithms multiplies prices, so the table sets a price
# and the photo moves it up or down by some per cent. With both branches we call the model **fused**; leave one out, and
# it is **table only** or **photo only**. The fourth rival is lesson 06's **boosted trees**, on the table alone.


# %%
class AddedBranches(nn.Module):
    def __init__(self, table_branch=None, photo_branch=None):
        super().__init__()
        self.table_branch, self.photo_branch = table_branch, photo_branch

    def forward(self, table, features):
        from_table = self.table_branch(table) if self.table_branch else 0
        from_photo = self.photo_branch(features) if self.photo_branch else 0
        return (from_table + from_photo)[:, 0]


def train_network(table_penalty, photo_penalty, data):
    """A network with a branch for each penalty that is not None."""
    torch.manual_seed(SEED)
    table, features, wanted = data.table[data.rows], photo_features[data.rows], data.wanted[data.rows]
    model, penalties = AddedBranches(), {}
    if table_penalty:
        model.table_branch = nn.Sequential(nn.Linear(table.shape[1], 32), nn.ReLU(), nn.Linear(32, 1))
        penalties[model.table_branch] = table_penalty
    if photo_penalty:
        model.photo_branch = linear_on(features, 1)
        penalties[model.photo_branch] = photo_penalty

    def loss():
        penalty = sum(strength * weight_size(branch) for branch, strength in penalties.items())
        return F.mse_loss(model(table, features), wanted) + penalty

    return fit(model, loss)


def train_trees(depth, rate, data):
    trees = GradientBoostingRegressor(
        n_estimators=200, max_depth=depth, learning_rate=rate, subsample=0.7, max_features=0.5, random_state=SEED
    )
    return AddedBranches(table_branch=Trees(trees.fit(data.table[data.rows].numpy(), data.wanted[data.rows].numpy())))


# %% [markdown]
# A fair contest gives every rival the same care, so each kind of model gets six settings to try, and keeps the one with
# the lowest validation error. A listing's **error** is how far off the prediction is, as a share of the true price.
#
# **Predict:** put the four in order. Will the photo alone beat the table alone?


# %%
@torch.no_grad()
def predict(model, data):
    return (data.centre + data.spread * model(data.table, photo_features)).exp()


def errors(predicted):
    return (predicted / prices - 1).abs().numpy()


def validation_error(model):
    return errors(predict(model, data))[valid_rows].mean()


candidates = {
    "boosted trees": [partial(train_trees, depth, rate) for depth in (2, 4, 6) for rate in (0.03, 0.1)],
    "table only": [partial(train_network, each, None) for each in (0.0001, 0.0003, 0.001, 0.003, 0.01, 0.03)],
    "photo only": [partial(train_network, None, each) for each in (0.03, 0.1, 0.3, 1, 3, 10)],
    "fused": [partial(train_network, first, second) for first in (0.001, 0.01) for second in (0.1, 1, 10)],
}
recipes, models = {}, {}
for name, choices in candidates.items():
    tried = {recipe: recipe(data) for recipe in choices}
    recipes[name], models[name] = min(tried.items(), key=lambda pair: validation_error(pair[1]))
best_model = min(models, key=lambda name: validation_error(models[name]))
print(f"Chosen on validation: {best_model}")

# %% [markdown]
# The choice is made, so we may open the test set. The baseline here gives every listing the median price. As before,
# "from" and "to" are the ends of the 95% interval.

# %%
predictions = {name: predict(model, data) for name, model in models.items()}
predictions["median price"] = prices[train_rows].median().expand(len(prices))

results = pd.DataFrame(
    {
        name: [errors(each)[valid_rows].mean(), *interval(errors(each)[test_rows], groups[test_rows])]
        for name, each in predictions.items()
    },
    index=["validation", "test", "test, from", "test, to"],
).T
in_money = [f"{(each - prices)[test_rows].abs().mean():,.0f}" for each in predictions.values()]
print(f"Mean error on {table_name}, in per cent and in the table's own units.")
(100 * results).round(1).assign(**{"test, in units": in_money})

# %%
figure, (left, right) = subplots(1, 2)
middle, low, high = (100 * results[column] for column in ("test", "test, from", "test, to"))
left.errorbar(middle, results.index, xerr=[(middle - low).abs(), (high - middle).abs()], fmt="o", capsize=3)
left.set(xlim=0, xlabel="mean test error (%), with 95% interval")
left.invert_yaxis()
right.plot(prices[test_rows], predictions[best_model][test_rows], ".", alpha=0.5)
ends = [prices[test_rows].min().item(), prices[test_rows].max().item()]
right.plot(ends, ends, color="grey", linewidth=1)
right.set(
    xscale="log", yscale="log", xlabel="true price", ylabel="predicted price", title=f"Test listings: {best_model}"
)
right.minorticks_off()
ticks = [float(f"{tick:.2g}") for tick in np.geomspace(*ends, 4)]
for axis in (right.xaxis, right.yaxis):
    axis.set_ticks(ticks, [f"{tick:,.10g}" for tick in ticks])
figure.suptitle(f"Results on {table_name}", fontsize=10, parse_math=False)
show(figure, "Each model's test error with its interval, and the chosen model's predictions against the true prices.")

# %% [markdown]
# ### Does the photo help?
#
# We set the best model with a photo against the best without. Their gap may be small, so we sharpen the test twice.
#
# - It is **paired**. Some listings are hard for every model, so two intervals can overlap even when one model is
#   reliably better. We take the *difference* between the two errors on each listing, and find the interval of that.
# - It is **cross-validated**. On a few hundred listings, one test set can say yes and another no. So we deal the groups
#   into five **folds**, and predict each fold with models trained afresh on the other four. Every listing then counts.
#   (Both sides keep the settings chosen above, which flatters each a little.)

# %%
with_photo = results.loc[["photo only", "fused"], "validation"].idxmin()
without_photo = results.loc[["boosted trees", "table only"], "validation"].idxmin()

folds = np.random.default_rng(SEED).permutation(groups.max() + 1)[groups] % 5
gains = np.zeros(len(listings))
for fold in np.unique(folds):
    others = Prepared(np.flatnonzero(folds != fold))
    blind, seeing = (errors(predict(recipes[name](others), others)) for name in (without_photo, with_photo))
    gains[folds == fold] = (blind - seeing)[folds == fold]
gain, least, most = interval(100 * gains, groups)

# %%
close = min(abs(least), abs(most)) < (most - least) / 4  # an end of the interval lies near zero
if len(set(groups)) < 50:
    verdict = "There are too few listings to tell whether the photo helps."
elif least > 0:
    verdict = "The photo may help." if close else "The photo helps."
elif most < 0:
    verdict = "The photo does not help: it makes the predictions worse."
else:
    verdict = "There is no clear sign that the photo helps."

error, low, high = results.loc[best_model, ["test", "test, from", "test, to"]]
answer_b = f"""Pricing {table_name}: {verdict}
Going from '{without_photo}' to '{with_photo}' changes the error by {-gain:+.1f} points (95% interval {-most:+.1f} to {-least:+.1f}).
The model chosen on validation, '{best_model}', is off by {error:.1%} on the test listings ({low:.1%} to {high:.1%})."""
if close or (least > 0) != (best_model == with_photo):
    answer_b += "\nThis is a close call. Try other values of SEED before you rely on it."
print(answer_b)

# %% tags=["nbval-check-output"]
finding("the table alone beats the photo alone", results.loc[without_photo, "test"] < results.loc["photo only", "test"])
finding("the photo helps when it joins the table", verdict == "The photo helps.")

# %% [markdown]
# On the simulated cars the photo helps because we built them so: it shows damage that the table only hints at. Real
# photos often repeat what the table says. "No clear sign" is then a useful answer, for it may spare someone a
# photographer. It is not proof of no effect, and the interval says how large a gain could still be hiding.
#
# ### Exercise 3: a score that a seller understands
#
# "Off by 10% on average" means less to a seller than "six prices in ten are within 10%". Given tensors of predicted and
# actual prices, return the share of predictions that are off by at most `margin` (0.1 for 10%) of the actual price.


# %% tags=["exercise"]
def share_within(predicted, actual, margin):
    return ...


check("share_within", share_within)

# %% [markdown]
# <details><summary>Hint</summary>
#
# Start as `errors` does. A comparison gives `True`s and `False`s, and `.float().mean()` turns them into a share.
#
# </details>
# <details><summary>Solution</summary>
#
# ```python
# def share_within(predicted, actual, margin):
#     return ((predicted / actual - 1).abs() <= margin).float().mean()
# ```
#
# Try it: `share_within(predictions[best_model][test_rows], prices[test_rows], 0.1)`.
#
# </details>
#
# ### Keep it
#
# The file holds the chosen model's branches and everything that prepares their inputs: each column's unit, scale and
# categories. So the loaded model takes a raw row, and should give the same price as we got above.

# %%
chosen = models[best_model]
pricer = PriceModel(
    chosen.table_branch, chosen.photo_branch, data.columns, data.centre, data.spread, target, photo, BODY, SIZE
)
pricer_file = save_model(pricer, f"models/{table_name}-prices.safetensors", keep_both=True)
print(pricer_file)

listing = listings.iloc[test_rows[0]]
loaded_price, price_above = load_model(pricer_file).predict(listing), predictions[best_model][test_rows[0]].item()
print(f"From the file: {loaded_price:,.0f}. Above: {price_above:,.0f}. True: {listing[target]:,.0f}.")

# %% tags=["nbval-check-output"]
finding("the saved model gives the same price", abs(loaded_price / price_above - 1) < 0.001)

# %% [markdown]
# Change a value and press Enter. With the simulated cars, try a mileage of `12 500 km`, then a colour that no Corolla
# had. Give it a photo of a real car: trained on drawings, it will name a price all the same. Last, try `8000 miles`,
# which it refuses rather than guess.

# %%
TryPriceModel(load_model(pricer_file), listing)

# %% [markdown]
# ## 5. Your answer

# %%
answer, model_file = {"A": (answer_a, classifier_file), "B": (answer_b, pricer_file)}[route]
print(answer)
print(f"The model is in {model_file}")

# %% [markdown]
# Tomorrow, in a new notebook or script, this is all that it takes:
#
# ```python
# from convbook import load_model
#
# model = load_model("models/pets-classifier.safetensors")  # the file named above
# model.predict("new-photo.jpg")  # route A: each class's probability
#
# model = load_model("models/listings-prices.safetensors")
# model.predict({"mileage": "12 500 km", "color": "Teal", "photo": "new-car.jpg"})  # route B: give all your columns
# ```
#
# Colab deletes its files when it disconnects, so download your model from the Files pane.
#
# Now dig into one thing. Mend the labels behind the worst mistakes. Collect more of the weakest class. Raise `SIZE` if
# the clue is small, or try `"efficientnet_b0.ra_in1k"` as the `BODY`. Judge each change on validation, and change `SEED`
# to see how much of a gain is luck. If your model will meet next year's listings, test it on the newest that you have.
#
# ## Recap
#
# - Start from someone's problem, and get the simplest model working from end to end.
# - Train on one set, choose on a second and report on a third, with relatives kept together.
# - A score needs a baseline and an interval. To compare two models, find the interval of their difference.
# - Look at the data before training, and at the mistakes after.
# - A saved model is its weights *and* its preprocessing.
#
# ## Review questions
#
# <details><summary>1. Each advert has six photos. You split the photos at random, and the error is tiny. Why doubt it?</summary>
#
# Nearly every test photo has a sibling in training, with the same row and price. The model need only recognise the
# advert, which won't work on a new one. Split by advert.
#
# </details>
# <details><summary>2. You try 30 settings and report the best test score. What is wrong?</summary>
#
# The best of 30 noisy scores is partly luck, which new data won't repeat. Choose on validation, and test once.
#
# </details>
# <details><summary>3. The photo lowers the error by 1.5 points, with an interval of −1 to 4. What do you report?</summary>
#
# That there is no clear sign that it helps: the data fits a small loss as well as a gain of 4 points. Halving the
# interval would take about four times as many test listings.
#
# </details>
# <details><summary>4. Why not standardise new rows by their own mean and spread?</summary>
#
# The weights expect the training scale. A batch of old cars would look average, and a single car would become all
# zeros. That is why the scale is saved with the model.
#
# </details>
#
# ## Further reading
#
# - Karpathy, [A recipe for training neural networks](https://karpathy.github.io/2019/04/25/recipe/): look at the data,
#   then build up from a baseline.
# - Kapoor and Narayanan, [Leakage and the reproducibility crisis in ML-based
#   science](https://arxiv.org/abs/2207.07048): the many ways in which test sets leak.
# - Ahmed and Moustafa, [House price estimation from visual and textual features](https://arxiv.org/abs/1609.08399):
#   route B's question, asked of real houses.
# - The course's `docs/your-own-data.md` lists the forms of table that can be read, and describes the model file.
