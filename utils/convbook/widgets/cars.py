"""Widgets for pricing the simulated market's cars: change a car, or train a design."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import pandas as pd
import torch
from traitlets import Bool, Float, Int, Unicode, observe

from convbook.car_market import DAMAGE_COST, MOST_DAMAGE, flatter, value_kept
from convbook.car_pictures import draw_car, draw_cars
from convbook.widgets.controls import Button, Choice, Control, Slider, Toggle
from convbook.widgets.panel import Panel
from convbook.widgets.readouts import Bars, Chart, Series, Table, Text
from convbook.widgets.views import Picture, View

Pricer = Callable[[torch.Tensor, torch.Tensor], Any]


class CarPricer(Panel):
    """Change one of the `cars` and see what each of the `pricers` would pay for it.

    A pricer turns (photos, table) into euros, and `encode` turns rows of cars into that table.
    """

    title = "A simulated photo of a car, and the price that each model gives it."

    car = Int(0, min=0)
    age, km, scratches, dents, rust = (Int(min=0) for _ in range(5))
    crack = Bool()
    condition = Unicode()
    flattery = Float(0, min=0, max=1)
    _EDITED = ("age", "km", "condition", *DAMAGE_COST)

    def __init__(
        self, cars: pd.DataFrame, encode: Callable[[pd.DataFrame], torch.Tensor], pricers: Mapping[str, Pricer]
    ) -> None:
        self.cars, self.encode, self.pricers = cars.reset_index(drop=True), encode, dict(pricers)
        self.restore()
        super().__init__()

    @observe("car")
    def restore(self, change: object = None) -> None:
        """Set every control to the chosen car's own value."""
        listed, self.flattery = self.cars.iloc[self.car].to_dict(), 0
        for name in self._EDITED:
            setattr(self, name, type(getattr(self, name))(listed[name]))

    def controls(self) -> dict[str, Control]:
        return {
            "car": Slider("Car", range(len(self.cars))),
            "age": Slider("Age", range(1, 81), "{} months"),
            "km": Slider("Mileage", range(0, 250_001, 5000), "{:,} km"),
            **{kind: Slider(kind.title(), range(most + 1)) for kind, most in MOST_DAMAGE.items() if most > 1},
            "crack": Toggle("Cracked windscreen"),
            "condition": Choice("Declared condition", ["good", "fair", "poor"]),
            "flattery": Slider("Flattery", [step / 10 for step in range(11)], "{:.0%}"),
            "restore": Button("Restore this car"),
        }

    def draw(self) -> dict[str, View]:
        listed = self.cars.iloc[self.car].to_dict()
        car = listed | {name: getattr(self, name) for name in self._EDITED}
        shown = flatter(pd.DataFrame([car]), self.flattery)
        photos, table = draw_cars(shown), self.encode(shown)
        prices = {name: float(price(photos, table)[0]) for name, price in self.pricers.items()}
        worth = "Its true price is unknown, since no such car was sold."
        if (self.age, self.km) == (listed["age"], listed["km"]):
            prices = {"True price": listed["real_price"] * value_kept(car)} | prices
            worth = f"Undamaged, it is worth €{listed['real_price']:,}."
        caption = f"Simulated photo: {car['color'].lower()} {car['body']}"
        damage = f"Damage takes {1 - value_kept(car):.0%} off this car; the photo shows {1 - value_kept(shown)[0]:.0%}."
        limit = max(1.5 * listed["real_price"], *prices.values())
        return {
            "photo": Picture(draw_car(shown.iloc[0], scale=2), caption, width=330),
            "prices": Bars(prices, "Price", "€{:,.0f}", limit, chosen="True price", width=400),
            "readout": Text(f"{damage} {worth}"),
        }


class DesignTrainer(Panel):
    """Pick one of the `designs` and train it, beside the `baseline` error of the table alone.

    `experiment(design, width, epochs, seed, report)` trains a new model, and after each epoch calls
    `report(honest, flattered)` with its two errors in per cent. The `widthless` designs ignore the width.
    """

    title = "A chosen design in training: its error on honest and on flattering photos after each epoch."

    design = Unicode()
    width = Int(32, min=1)
    epochs = Int(12, min=1)

    def __init__(
        self, experiment: Callable[..., object], designs: Sequence[str], baseline: float, widthless: Sequence[str] = ()
    ) -> None:
        self.experiment, self.designs, self.baseline, self.widthless = experiment, list(designs), baseline, widthless
        self.curve: list[tuple[float, float]] = []
        self.finished: list[list[object]] = []
        self.status, self.planned = "Choose a design and press Train.", self.epochs
        super().__init__(design=self.designs[-1])

    def controls(self) -> dict[str, Control]:
        return {
            "design": Choice("Design", self.designs),
            "width": Slider("Bottleneck width", [2**power for power in range(8)]),
            "epochs": Slider("Epochs", [2, 5, 12, 24, 48]),
            "train": Button("Train"),
        }

    def train(self) -> None:
        """Train the chosen design with a new seed, redrawing after each epoch."""
        self.curve, self.planned, self.status = [], self.epochs, "Starting…"
        self.refresh()
        seed = len(self.finished)
        self.experiment(self.design, self.width, self.epochs, seed, self._report)
        width = "–" if self.design in self.widthless else self.width
        self.finished.append([self.design, width, self.epochs, seed, *(f"{error:.1f}%" for error in self.curve[-1])])
        self.refresh()

    def _report(self, honest: float, flattered: float) -> None:
        self.curve.append((honest, flattered))
        errors = f"{honest:.1f}% on honest photos, {flattered:.1f}% on flattering ones"
        self.status = f"Epoch {len(self.curve)} of {self.planned}: {errors}."
        self.refresh()

    def draw(self) -> dict[str, View]:
        epochs = range(1, len(self.curve) + 1)
        series = [
            Series("honest photos", epochs, [honest for honest, _ in self.curve]),
            Series("flattering photos", epochs, [flattered for _, flattered in self.curve]),
            Series("table alone", [0, self.planned], [self.baseline] * 2),
        ]
        limits = (0, max([30, *(max(errors) for errors in self.curve)]))
        views: dict[str, View] = {
            "curve": Chart(series, "Validation cars", "epoch", "error, %", y_limits=limits, width=620, height=230),
            "status": Text(self.status),
        }
        if self.finished:
            header = ["Design", "Width", "Epochs", "Seed", "Honest", "Flattering"]
            views["runs"] = Table(header, self.finished[::-1][:8], "Your latest runs", chosen=0, width=620)
        return views
