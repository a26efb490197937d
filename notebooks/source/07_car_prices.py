# %% [markdown]
# # 07 · Car prices from a photo and a table
#
# **How do you tell a network what you already know?**
#
# A used-car advert has a table of facts and a photo. The table knows the car's age; only the photo knows about the
# rust. By the end of this lesson you will be able to:
#
# - build a network with two inputs, and train it with fastai;
# - explain why gluing the pixels to the table fails, and why giving the photo its own branch works;
# - measure how far a model relies on one of its inputs;
# - test whether a design does what you hoped, against a dealer whose photos flatter.
#
# Allow about 75 minutes. We train several dozen small networks, so a few cells take ten seconds or more.

# %%
from functools import partial

import numpy as np
import pandas as pd
import torch
import torch.nn.functional as F
from sklearn.compose import make_column_transformer
from sklearn.ensemble import GradientBoostingRegressor
from sklearn.linear_model import Ridge
from sklearn.model_selection import ParameterGrid
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from torch import nn

from convbook import finding
from convbook.car_market import DAMAGE_COST, flatter, simulate_market, value_kept
from convbook.car_pictures import draw_car, draw_cars
from convbook.design_diagram import show_design
from convbook.exercises import check
from convbook.plots import COLOURS, plot_range, show, show_images, subplots
from convbook.training import quiet, seeded
from convbook.widgets.cars import CarPricer, DesignTrainer

# %% [markdown]
# ## 1. Real cars, simulated damage
#
# We know of no set of car photos with prices that may be passed on freely, so our market is half real.
#
# - **Real:** the 1,436 Toyota Corollas of lesson 06, with their age in months, mileage, equipment, colour, shape (the
#   column `body`) and price in euros (`real_price`).
# - **Simulated:** each car's damage, its photo, the `condition` that its seller declares, and the `price` that we will
#   predict, which is the real price less the cost of the damage.

# %%
cars = simulate_market()
cars[["age", "km", "color", "body", "real_price", *DAMAGE_COST, "condition", "price"]].sample(5, random_state=0)

# %% [markdown]
# The rule is that each scratch takes 2% off the price, each dent 4%, each patch of rust 6%, and a cracked windscreen
# 8%. A car with two dents and one patch of rust keeps 0.96 × 0.96 × 0.94 = 87% of its value. No model is told the
# rule or the counts. It gets the declared condition, which is a rough impression, and a photo.

# %%
photos = draw_cars(cars)
examples = cars.sample(16, random_state=1)
show_images(
    photos[examples.index.tolist()] / 255,
    "Sixteen simulated photos of cars in many colours and poses. Some have scratches, dents, rust or cracked glass.",
    titles=[f"“{car.condition}”, loses {1 - value_kept(car):.0%}" for _, car in examples.iterrows()],
    columns=4,
)
print("simulated photos:", tuple(photos.shape))

# %% [markdown]
# Each photo has 80 × 128 pixels, about 10,000, in three colours. Real damage is far subtler than this, so the errors
# below say nothing about real adverts. What simulation buys is control: we know exactly what a photo is worth, and
# later we can make it lie.
#
# As always we **train** on one part of the cars, choose settings on a **validation** part, and report on a **test**
# part. Numbers are scaled to a mean of 0 and a spread (standard deviation) of 1. A category becomes one column of 0s
# and 1s for each of its values. Both steps are fitted on the training rows alone.

# %%
train, valid, test = np.split(np.random.RandomState(0).permutation(len(cars)), [900, 1136])

numbers = ["age", "km", "hp", "weight", "doors", "quarterly_tax", "automatic", "abs", "airco", "automatic_airco"]
numbers += ["boardcomputer", "cd_player", "powered_windows", "metallic_rim", "sport_model", "mfr_guarantee", "tow_bar"]
categories = ["body", "fuel_type", "color", "condition"]
encoder = make_column_transformer(
    (StandardScaler(), numbers), (OneHotEncoder(handle_unknown="ignore", sparse_output=False), categories)
).fit(cars.iloc[train])


def encode(rows):
    return torch.tensor(encoder.transform(rows), dtype=torch.float32)


table = encode(cars)
COLUMNS, PIXELS = table.shape[1], photos[0].numel()
print(f"{len(train)} + {len(valid)} + {len(test)} cars, each with {COLUMNS} table values and {PIXELS:,} pixel values")

# %% [markdown]
# Age and damage *multiply* a price, and models are better at adding. So they will predict the price's logarithm, also
# scaled. We turn predictions back into euros, and report how far off they are on average, in euros and in per cent.

# %%
prices = torch.tensor(cars["price"].to_numpy(), dtype=torch.float32)
centre, spread = prices[train].log().mean(), prices[train].log().std()
target = (prices.log() - centre) / spread


def to_euros(output):
    return (torch.as_tensor(output) * spread + centre).exp()


def percent_off(guesses, rows):
    return 100 * (guesses / prices[rows] - 1).abs().mean().item()


print(f"The median training car costs €{prices[train].median():,.0f}.")

# %% [markdown]
# ## 2. Baselines first
#
# A network is only good if it beats something simpler. Our **baselines** are the median price, and lesson 06's two
# models on the table alone. The networks' layers and settings were chosen in a few dozen trials on the validation
# cars, so the baselines get a search of their own.
#
# To compare unlike models we wrap each as a **pricer**: a function from photos and table rows to euros. `models` keeps
# a list of pricers under each name, one for each seed.

# %%
SEEDS = [0, 1, 2]


def table_pricer(model, target):
    model.fit(table[train].numpy(), target[train].numpy())
    return lambda photos, table: to_euros(model.predict(table.numpy()))


def tuned(kind, grid):
    def validation_error(settings):
        price = table_pricer(kind(**settings, random_state=0), target)
        return percent_off(price(None, table[valid]), valid)

    best = min(ParameterGrid(grid), key=validation_error)
    print(kind.__name__, best)
    return [table_pricer(kind(**best, random_state=seed), target) for seed in SEEDS]


tree_grid = {"max_depth": [1, 2, 3, 4], "learning_rate": [0.05, 0.1, 0.2], "min_samples_leaf": [1, 5, 20]}
models = {
    "median": [lambda photos, table: prices[train].median().expand(len(table))],
    "linear": tuned(Ridge, {"alpha": [0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100, 300]}),
    "boosted trees": tuned(GradientBoostingRegressor, tree_grid | {"max_features": [0.3]}),
}


# %%
def errors(name, shown=None):
    """Each seed's test error in per cent, on the honest photos unless others are `shown`."""
    shown = photos[test] if shown is None else shown
    return np.array([percent_off(price(shown, table[test]), test) for price in models[name]])


def summary(values):
    return f"{values.mean():.1f} ({values.min():.1f} to {values.max():.1f})"


def euros_off(name, shown):
    return np.mean([(price(shown, table[test]) - prices[test]).abs().mean().item() for price in models[name]])


def scores(*names):
    rows = {name: [f"€{euros_off(name, photos[test]):,.0f}", summary(errors(name))] for name in names}
    return pd.DataFrame.from_dict(rows, orient="index", columns=["mean error", "in % (range over seeds)"])


scores("median", "linear", "boosted trees")

# %% [markdown]
# The table halves the median's error. The linear model is about as good as the trees, and simpler, so from here on
# "the table alone" means the linear model.
#
# How much better could *any* model do? Real prices hold haggling and luck that neither table nor photo shows. Imagine
# a perfect inspector, who prices the undamaged car from the table, then counts every blemish and applies the rule.

# %%
kept = torch.tensor(value_kept(cars), dtype=torch.float32)
price_undamaged = table_pricer(GradientBoostingRegressor(random_state=0), target - kept.log() / spread)
inspected = price_undamaged(None, table[test]) * kept[test]
floor, table_alone = percent_off(inspected, test), errors("linear").mean()
print(f"perfect inspector: €{(inspected - prices[test]).abs().mean():,.0f}, or {floor:.1f}%")

# %% tags=["nbval-check-output"]
finding("the table removes over 40% of the median's error", table_alone < 0.6 * errors("median").mean())
finding("the linear model is within a point of the trees, or better", table_alone < errors("boosted trees").mean() + 1)
finding("knowing the damage exactly is worth over 3 points more", floor < table_alone - 3)

# %% [markdown]
# That is the best error we can hope for, short of a better model of the table. The gap between it and the linear model
# is all that the photo has to offer.
#
# ## 3. One way to train every network
#
# fastai needs to be told how to make a batch. Ours has two inputs and a target; fastai passes all but the last to the
# model. Photos are stored as bytes, and become numbers from −0.5 to 0.5 on the way in. The networks are small enough
# to stay on the CPU.

# %%
from fastai.callback.core import Callback
from fastai.data.core import DataLoaders
from fastai.data.load import DataLoader
from fastai.learner import Learner


def centred(photos):
    return (photos / 255).sub_(0.5)


def batches(photos, seed):
    def make_batch(rows):
        return centred(photos[rows]), table[rows], target[rows]

    loader = DataLoader(train.tolist(), bs=32, shuffle=True, drop_last=True, create_batch=make_batch)
    loader.rng.seed(seed)
    return DataLoaders(loader, DataLoader([]), device="cpu")  # no validation batches: we score the models ourselves


def network_pricer(model):
    @torch.no_grad()
    def price(photos, table):
        parts = zip(photos.split(64), table.split(64))
        return to_euros(torch.cat([model.eval()(centred(part), rows) for part, rows in parts]))

    return price


for name, part in zip(["photos", "table rows", "targets"], batches(photos, seed=0).one_batch()):
    print(f"one batch's {name}: {tuple(part.shape)}")

# %% [markdown]
# We train as in lesson 04, now with strong weight decay (`wd`), which shrinks every weight a little at each step and
# curbs overfitting. We will need `penalty`, `watch` and `shown` later.


# %%
def fit(design, seed, lr=0.01, epochs=12, penalty=None, watch=None, shown=None):
    with seeded(seed):
        model = design()
        price = network_pricer(model)

        def loss(output, wanted):
            return F.mse_loss(output, wanted) + (penalty(model) if penalty else 0)

        learn = quiet(Learner(batches(photos if shown is None else shown, seed), model, loss_func=loss))
        learn.fit_one_cycle(epochs, lr, wd=0.5, cbs=[Callback(after_epoch=lambda _: watch(price))] if watch else [])
    return price


def fit_seeds(design, **options):
    return [fit(design, seed, **options) for seed in SEEDS]


# %% [markdown]
# ## 4. Design 1: concatenate everything
#
# The obvious design lays the pixels out in a row, **concatenates** the table's values to the end, and hands the lot to
# dense layers. We call those last layers the **head**; every design will end with the same one.
#
# **Predict:** this network sees everything that the linear model saw, and the photo too. Will it do better?


# %%
def head(inputs):
    return nn.Sequential(nn.Linear(inputs, 16), nn.ReLU(), nn.Linear(16, 1), nn.Flatten(0))


class Concatenated(nn.Module):
    def __init__(self):
        super().__init__()
        self.head = head(PIXELS + COLUMNS)

    def forward(self, photos, table):
        return self.head(torch.cat([photos.flatten(1), table], dim=1))


ending = ["concatenate", "dense\n16 units", "price"]
show_design([f"photo\n{PIXELS:,} values"], [f"table\n{COLUMNS} values"], ending)
models["concatenated"] = fit_seeds(Concatenated, lr=0.001)
scores("linear", "concatenated")

# %% [markdown]
# Far worse. More information made a poorer model. To see why, write out what one unit of its first layer computes:
#
# $$w_1 \cdot \text{pixel}_1 + \dots + w_{30720} \cdot \text{pixel}_{30720} + w_{30721} \cdot \text{age} + w_{30722}
# \cdot \text{km} + \dots$$
#
# It adds months to the blueness of a patch of sky, as if they were the same kind of thing. Nothing marks age as
# special: it is one voice among thirty thousand. And since our optimiser moves every weight at about the same pace,
# an input's say in each step goes by its size. Let us add those up.

# %%
pixel_total = centred(photos[train[:100]]).abs().sum().item() / 100
table_total = table[train[:100]].abs().sum().item() / 100
print(f"a car's inputs, added up ignoring sign: pixels {pixel_total:,.0f}, table {table_total:,.0f}")

on_training = {
    name: np.array([percent_off(price(photos[train], table[train]), train) for price in models[name]])
    for name in ["linear", "concatenated"]
}
for name, each in on_training.items():
    print(f"{name}'s error, %: {summary(each)} on its training cars, {summary(errors(name))} on the test cars")

# %% tags=["nbval-check-output"]
finding("concatenating is over 3 points worse than the table alone", errors("concatenated").min() > table_alone + 3)
finding("the pixels outweigh the table more than 100 times", pixel_total > 100 * table_total)
finding(
    "it does far better on its training cars", on_training["concatenated"].mean() < errors("concatenated").mean() - 3
)

# %% [markdown]
# The pixels swamp the table, and the network fails twice over. It trains badly: with half a million weights, it does
# not reliably fit even its training cars better than the linear model. And much of what it does learn is the quirks of
# each training photo, which are no use on a new car.
#
# ### Exercise 1: who is talking?
#
# One unit has a weight for each pixel, followed by a weight for each value in the table's row. All three arguments are
# flat tensors. Return two numbers: the pixels' part of the unit's sum, and the row's part.


# %% tags=["exercise"]
def split_sum(weights, pixels, row):
    return ...


check("split_sum", split_sum)

# %% [markdown]
# <details><summary>Hint</summary>
#
# Cut `weights` at `len(pixels)`. `a @ b` multiplies two flat tensors and adds up the products.
#
# </details>
# <details><summary>Solution</summary>
#
# ```python
# def split_sum(weights, pixels, row):
#     return weights[: len(pixels)] @ pixels, weights[len(pixels) :] @ row
# ```
#
# The photo's part is a plain weighted sum of raw pixels. It is mixed with the table before any layer has had the
# chance to turn pixels into dents.
#
# </details>
#
# ## 5. Design 2: two branches
#
# We know something that the network doesn't: a pixel means nothing alone, while a table value already means a lot. We
# can say so with the wiring. The photo goes through a **branch** of its own, and only the branch's summary, its
# **features**, meets the table.
#
# The branch ends in lesson 04's BatchNorm, which here rescales each feature to a mean of 0 and a spread of
# 1 over the batch. So the features arrive at the same volume as the table's columns.


# %%
class TwoBranches(nn.Module):
    def __init__(self, branch, width):
        super().__init__()
        self.branch = nn.Sequential(branch, nn.BatchNorm1d(width, affine=False))
        self.head = head(width + COLUMNS)

    def forward(self, photos, table):
        return self.head(torch.cat([self.branch(photos), table], dim=1))


def dense_branch(width=32):
    layers = nn.Sequential(nn.Flatten(), nn.Linear(PIXELS, 32), nn.BatchNorm1d(32), nn.ReLU(), nn.Linear(32, width))
    return TwoBranches(layers, width)


show_design(["photo", "dense\n32 units", "dense\n32 features"], ["table"], ending)
models["dense branch"] = fit_seeds(dense_branch, lr=0.03)
scores("linear", "concatenated", "dense branch")

# %% [markdown]
# The table can be heard again, and most of the harm is undone. But the photo adds little or nothing. Dense layers
# must learn what rust looks like at each position separately, and 900 cars are too few.
#
# We know more: a dent is a dent wherever it is, and what matters is how many there are. The first is what a
# convolution assumes, and the second is what averaging over the whole feature map computes.
#
# **Predict:** this branch has a hundredth of the dense one's weights. How much of the gap to the inspector will it
# close?


# %%
def conv(inputs, outputs, size, stride=1):
    return nn.Sequential(nn.Conv2d(inputs, outputs, size, stride, bias=False), nn.BatchNorm2d(outputs), nn.ReLU())


def conv_layers():
    return nn.Sequential(
        conv(3, 16, size=4, stride=4),  # 20 x 32: a large first stride keeps it quick
        nn.MaxPool2d(2),  # 10 x 16
        conv(16, 32, size=3),  # 8 x 14
        nn.MaxPool2d(2),  # 4 x 7
        conv(32, 128, size=1),
        nn.AdaptiveAvgPool2d(1),  # the mean of each of the 128 feature maps
        nn.Flatten(),
    )


def conv_branch():
    return TwoBranches(conv_layers(), 128)


show_design(["photo", "convolutions\nand pooling", "average\n128 features"], ["table"], ending)
models["conv branch"] = fit_seeds(conv_branch)
scores("linear", "dense branch", "conv branch")

# %% [markdown]
# Nearly half of it. Is the table still needed? Our last baseline is the same branch with the photo alone.


# %%
class PhotoAlone(nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = nn.Sequential(conv_layers(), nn.BatchNorm1d(128, affine=False), head(128))

    def forward(self, photos, table):
        return self.layers(photos)


models["photo alone"] = fit_seeds(PhotoAlone)
scores("median", "photo alone", "linear", "conv branch")

# %% [markdown]
# The photo cannot tell a car's age, so alone it is poor; each input knows something that the other doesn't.
#
# The ranges above show the luck of the seed. There is also the luck of *which* 300 cars we test on. To gauge that, take
# each car's gain over the linear model, and compute the **standard error** of their mean. The true gain is very likely
# within two standard errors.


# %%
def each_car(name):
    guesses = torch.stack([price(photos[test], table[test]) for price in models[name]])
    return 100 * (guesses / prices[test] - 1).abs().mean(0)


gains = each_car("linear") - each_car("conv branch")
margin = 2 * gains.std() / len(gains) ** 0.5
print(f"the conv branch gains {gains.mean():.1f} ± {margin:.1f} points")

# %% tags=["nbval-check-output"]
dense = errors("dense branch")
finding("a dense branch beats concatenating by over 3 points", dense.mean() < errors("concatenated").mean() - 3)
finding("but it gains under 1.5 points on the table alone", dense.mean() > table_alone - 1.5)
finding("a conv branch beats the dense one with every seed", errors("conv branch").max() < dense.min())
finding("it beats the table alone by more than the test cars' luck", gains.mean() > margin)
finding("the photo alone is over 3 points worse than the table alone", errors("photo alone").min() > table_alone + 3)

# %% [markdown]
# ## 6. The flattering dealer
#
# Our model goes live, and dealers learn what it likes. They park the dents against a wall and polish out the rest. The
# car is no better, and its price is no higher: only the photo has changed. **Flattery** is the share of the blemishes
# that the photo hides.

# %%
levels = [0, 0.25, 0.5, 0.75, 1]
wreck = cars.iloc[test].nlargest(1, "rust")
show_images(
    {f"flattery {level:.0%}": draw_car(flatter(wreck, level).iloc[0], scale=2) for level in levels},
    "Five simulated photos of one car, which looks less damaged in each, and spotless in the last.",
)
flattered = {level: draw_cars(flatter(cars.iloc[test], level)) for level in levels}

# %% [markdown]
# ## 7. Design 3: a bottleneck
#
# We want to tell the network to *trust the photo less*. A common suggestion is a **bottleneck**: squeeze the branch
# through a narrow layer, here 32 units, so that the photo has fewer voices than the table's 36.
#
# **Predict:** will the bottleneck protect us from the dealer?


# %%
def bottleneck(width=32):
    return TwoBranches(nn.Sequential(conv_layers(), nn.Linear(128, width)), width)


show_design(
    ["photo", "convolutions\nand pooling", "average\n128 features", "bottleneck\n32 features"], ["table"], ending
)
models["bottleneck of 32"] = fit_seeds(bottleneck)


# %%
colours = {}


def colour(name):
    """Each network keeps its colour from plot to plot."""
    return colours.setdefault(name, COLOURS[len(colours) % len(COLOURS)])


def plot_flattery(names, alt):
    figure, axes = subplots(size=(7.4, 3.5))
    for name in names:
        runs = [errors(name, flattered[level]) for level in levels]
        plot_range(axes, [100 * level for level in levels], runs, name, color=colour(name))
    axes.axhline(table_alone, color="black", linestyle="--", linewidth=1, label="table alone")
    axes.axhline(floor, color="black", linestyle=":", linewidth=1, label="perfect inspector")
    axes.set(xlabel="flattery, %", ylabel="test error, %", title="Simulated photos: mean and range over seeds")
    figure.legend(loc="outside right center")
    show(figure, alt)


designs = ["concatenated", "dense branch", "conv branch", "bottleneck of 32"]
plot_flattery(designs, "Error rises with flattery for every design. The bottleneck's line follows the conv branch's.")

# %% [markdown]
# It does not. The two lines lie almost on top of each other, and under full flattery both are *worse than having no
# photo*, since they take a clean photo as proof of a clean car.
#
# We can measure trust directly. Give every test car another car's photo, and see how much the error rises. A model
# that ignores the photo won't notice. We call the rise its **reliance** on the photo. (The test cars are in random
# order, so moving the photos along by one shuffles them.)


# %%
def reliance(name):
    return errors(name, photos[test].roll(1, 0)) - errors(name)


def trust(*names):
    rows = {
        name: [
            summary(errors(name)),
            summary(errors(name, flattered[1])),
            f"€{euros_off(name, flattered[1]):,.0f}",
            summary(reliance(name)),
        ]
        for name in names
    }
    return pd.DataFrame.from_dict(
        rows, orient="index", columns=["honest, %", "flattered, %", "flattered, €", "reliance, points"]
    )


trust("linear", *designs)

# %% tags=["nbval-check-output"]
for name in ["conv branch", "bottleneck of 32"]:
    finding(f"{name}: when flattered, worse than the table alone", errors(name, flattered[1]).min() > table_alone + 1)
full_reliance = reliance("conv branch").mean()
finding("the bottleneck keeps over 70% of the reliance", reliance("bottleneck of 32").mean() > 0.7 * full_reliance)

# %% [markdown]
# Play the dealer yourself. Give a car some rust and dents, and see which models notice. Then raise the **flattery**:
# the true price stays where it is. Change the age, too, and watch how little the concatenated model cares. Each bar
# is the first seed's model, on a test car. On any one car a poor model can land closest by luck, so try several.

# %%
CarPricer(cars.iloc[test[:30]], encode, {name: models[name][0] for name in ["linear", *designs]})

# %% [markdown]
# ### Exercise 2: reliance on a column
#
# The same test works for any input. Return a copy of `table` in which one column has moved down by a row, with the
# last value going to the top. Leave the original as it is.


# %% tags=["exercise"]
def swap_column(table, column):
    return ...


check("swap_column", swap_column)

# %% [markdown]
# <details><summary>Hint</summary>
#
# `table.clone()` makes a copy, and `values.roll(1)` moves values along by one.
#
# </details>
# <details><summary>Solution</summary>
#
# ```python
# def swap_column(table, column):
#     swapped = table.clone()
#     swapped[:, column] = table[:, column].roll(1)
#     return swapped
# ```
#
# Column 0 is the age. Compare `percent_off(price(photos[test], swap_column(table[test], 0)), test)` for a `price` from
# `models["conv branch"]` and one from `models["concatenated"]`.
#
# </details>
#
# ## 8. Narrower? Shorter?
#
# Perhaps 32 was too generous. Let us go all the way down to a single unit, and also try stopping early.
#
# **Predict:** how much of the photo's influence can fit through one number?

# %%
lengths = [2, 5, 12]
widths = {"conv branch": conv_branch, "bottleneck of 32": bottleneck, "bottleneck of 1": partial(bottleneck, 1)}
models["bottleneck of 1"] = fit_seeds(widths["bottleneck of 1"])
for name, design in widths.items():
    models[name, 12] = models[name]
    for epochs in lengths[:-1]:
        models[name, epochs] = fit_seeds(design, epochs=epochs)

figure, (left, right) = subplots(1, 2)
for name in widths:
    plot_range(left, lengths, [reliance((name, epochs)) for epochs in lengths], name, color=colour(name))
    plot_range(right, lengths, [errors((name, epochs)) for epochs in lengths], name, color=colour(name))
right.axhline(table_alone, color="black", linestyle="--", linewidth=1, label="table alone")
left.set(xlabel="epochs", ylabel="points", xticks=lengths, title="Reliance on the photo")
right.set(xlabel="epochs", ylabel="test error, %", xticks=lengths, title="Error on honest photos")
right.legend()
show(figure, "At every width, longer training raises the reliance on the photo and lowers the error on honest photos.")

# %% tags=["nbval-check-output"]
finding("one unit keeps over half of the reliance", reliance("bottleneck of 1").mean() > 0.5 * full_reliance)
finding(
    "at every width, reliance is higher after 12 epochs than after 2",
    all(reliance((name, 12)).mean() > reliance((name, 2)).mean() + 1 for name in widths),
)

# %% [markdown]
# Most of it. All that the photo has to say is *one number*, the share of its value that the car has lost. **A
# bottleneck limits how many things a branch can say, not how much it is believed.** The head can give one unit as
# large a weight as it likes, and in training, where every photo was honest, believing the photo always paid.
#
# Training for less time does lower the reliance, but only by leaving the whole network half-trained. The gain on
# honest photos goes with it, and after 2 epochs the table alone is better.
#
# Try other combinations. Each press of **Train** uses a new seed, so repeat a run before you believe a difference. The
# width is that of the photo branch's last layer; the concatenated design has none, and ignores it.

# %%
flattered_valid = draw_cars(flatter(cars.iloc[valid], 1))


def experiment(design, width, epochs, seed, report):
    def watch(price):
        report(*[percent_off(price(shown, table[valid]), valid) for shown in (photos[valid], flattered_valid)])

    make, lr = {
        "concatenated": (Concatenated, 0.001),
        "dense branch": (partial(dense_branch, width), 0.03),
        "conv branch with bottleneck": (partial(bottleneck, width), 0.01),
    }[design]
    fit(make, seed, lr, epochs, watch=watch)


baseline = percent_off(models["linear"][0](None, table[valid]), valid)
DesignTrainer(experiment, ["concatenated", "dense branch", "conv branch with bottleneck"], baseline, ["concatenated"])

# %% [markdown]
# ## 9. What does lower the trust?
#
# Here are three more ideas, each applied to the conv branch.
#
# 1. **A penalty.** Add the squares of the weights that carry the photo's features into the head to the loss, so that
#    belief has a cost. (Penalising the layers inside the branch would not do: `BatchNorm` would scale them back up.)
# 2. **Dropping the branch.** In training, replace the features of half the cars with zeros, so that the head must also
#    learn to manage on the table.
# 3. **Showing it the problem.** Leave the model alone, and let half the *training* photos flatter.
#
# **Predict:** can any of them keep the full gain on honest photos, and lose nothing on flattering ones?


# %%
def photo_penalty(model):
    return 10 * model.head[0].weight[:, :-COLUMNS].square().sum()


class DropBranch(nn.Module):
    def forward(self, features):
        return features * (torch.rand(len(features), 1) < 0.5) if self.training else features


def dropped_branch():
    model = conv_branch()
    model.branch.append(DropBranch())
    return model


mixed = photos.clone()
mixed[train[::2]] = draw_cars(flatter(cars.iloc[train[::2]], 1))

models["penalty"] = fit_seeds(conv_branch, penalty=photo_penalty)
models["dropped branch"] = fit_seeds(dropped_branch)
models["flattery in training"] = fit_seeds(conv_branch, shown=mixed)

# %%
remedies = ["penalty", "dropped branch", "flattery in training"]
plot_flattery(
    ["conv branch", *remedies], "Each remedy's line is flatter than the conv branch's: it starts higher and ends lower."
)
trust("linear", "conv branch", "bottleneck of 32", *remedies)

# %% tags=["nbval-check-output"]
for name in remedies:
    safer = errors(name, flattered[1]).mean() < errors("bottleneck of 32", flattered[1]).mean()
    warier = reliance(name).mean() < reliance("bottleneck of 32").mean()
    finding(f"{name}: less reliance than the bottleneck, and less harm from flattery", warier and safer)
cost = np.mean([errors(name).mean() for name in remedies]) - errors("conv branch").mean()
finding("on average, the remedies cost accuracy on honest photos", cost > 0)

# %% [markdown]
# No. All three lower the reliance, which the bottleneck barely did, and the price is some of the gain on honest photos.
# That trade cannot be designed away: a flattered wreck and an honest gem have the same photo, so a model that rewards
# one must reward the other. Which line you want depends on how many dealers flatter, and that is a fact about the
# world, to be found out.
#
# ### Exercise 3: when does the photo stop paying?
#
# Suppose that a share of dealers flatter fully and the rest are honest, so a model's error is a weighted average of
# its two errors. Return the share at which it equals the error of the table alone: 0 if the photo never pays, and 1 if
# it always does.


# %% tags=["exercise"]
def break_even(honest, flattered, table_alone):
    return ...


check("break_even", break_even)

# %% [markdown]
# <details><summary>Hint</summary>
#
# Deal with "never" and "always" first. Otherwise, solve `honest + share * (flattered - honest) = table_alone`.
#
# </details>
# <details><summary>Solution</summary>
#
# ```python
# def break_even(honest, flattered, table_alone):
#     if honest >= table_alone:
#         return 0
#     if flattered <= table_alone:
#         return 1
#     return (table_alone - honest) / (flattered - honest)
# ```
#
# Try it on the rows of the table above.
#
# </details>
#
# ## 10. On real photos
#
# Our branch learned from 900 photos because drawn rust is easy to see. Real rust is not, so use lesson 05's idea: let a
# pretrained body be the branch. If it is frozen, its features need computing only once. In outline:
#
# ```python
# from convbook import extract_features
#
# features = extract_features(paths)                   # your photos' paths; 512 numbers for each
# model = TwoBranches(nn.Linear(512, 32), width=32)    # batches then hold features[rows], with no `centred`
# ```
#
# The rest carries over, baselines first. Lesson 08 builds such a model for adverts of your own, and tells you whether
# their photos help at all.
#
# ## Recap
#
# - Start with baselines, and estimate the best error possible. Together they say what there is to win.
# - Concatenated with raw pixels, a table is drowned out. Give each kind of input a branch that suits it.
# - Shuffling an input between examples measures how far a model relies on it.
# - A bottleneck limits what a branch can say, not how much it is believed. An architecture is a hint, not a guarantee.
# - A penalty, dropping the branch, or more realistic training data lower the trust, at a cost when the input is honest.
#
# ## Review questions
#
# <details><summary>1. The concatenated network could copy the linear model, by setting every pixel's weight to zero.
# Why is it worse?</summary>
#
# Being able to represent a good answer is not the same as finding it. Many settings of its weights fit the 900
# training cars, and gradient descent reaches one that leans on the pixels first.
#
# </details>
# <details><summary>2. The concatenated model has a high reliance on the photo. Does that mean it reads photos
# well?</summary>
#
# No. Reliance says that the photo affects the error, not that the model is good. Always read it beside the error.
#
# </details>
# <details><summary>3. Does flattery make the conv branch's prices too high or too low? Who loses?</summary>
#
# Too high, since it sees less damage than there is. A buyer who trusts the model overpays, and most for the worst cars.
#
# </details>
# <details><summary>4. Why did nothing in training or validation warn us about the dealer?</summary>
#
# Both held only honest photos. A held-out score tells you about data like the training data. For anything else you
# must imagine the change, and test it.
#
# </details>
#
# ## Further reading
#
# - Geirhos and others, [Shortcut learning in deep neural networks](https://arxiv.org/abs/2004.07780).
# - Neverova and others, [ModDrop](https://arxiv.org/abs/1501.00102), on dropping whole inputs in training.
# - scikit-learn's guide to [permutation importance](https://scikit-learn.org/stable/modules/permutation_importance.html),
#   the usual name for our shuffling test.
#
# Next: lesson 08 turns all of this on your own photos or adverts.
