"""A simulated used-car market: the real Corollas, given made-up damage that lowers their real prices."""

from typing import Any

import numpy as np
import pandas as pd

from convbook.datasets import load_cars

# The share of its value that a car loses for each blemish of a kind.
DAMAGE_COST = {"scratches": 0.02, "dents": 0.04, "rust": 0.06, "crack": 0.08}
# The most blemishes of each kind that one car can have. "crack" is a cracked windscreen.
MOST_DAMAGE = {"scratches": 5, "dents": 5, "rust": 5, "crack": 1}
_USUAL_DAMAGE = {"scratches": 1.4, "dents": 1.0, "rust": 1.0, "crack": 0.25}
_BODY_WORDS = {"estate": "WAGON|STATION|VERSO", "saloon": "SEDAN", "liftback": r"LIFTB|\bLB\b"}


def value_kept(cars: Any) -> Any:
    """The price rule: the share of its undamaged price that a car (or each car in a table) is still worth."""
    return np.prod([(1 - cost) ** cars[kind] for kind, cost in DAMAGE_COST.items()], axis=0)


def simulate_market(seed: int = 0) -> pd.DataFrame:
    """The real cars with their `body`, plus simulated damage, declared `condition` and `price`.

    The price that the car was really offered at moves to `real_price`.
    """
    cars, chance = load_cars().rename(columns={"price": "real_price"}), np.random.RandomState(seed)
    named = [cars["model"].str.contains(words, case=False) for words in _BODY_WORDS.values()]
    cars["body"] = np.select(named, list(_BODY_WORDS), "hatchback")
    # Older cars have had longer to collect damage, but how a car was looked after matters more.
    wear = (0.5 + cars["age"] / 110) * chance.exponential(size=len(cars))
    for kind, usual in _USUAL_DAMAGE.items():
        cars[kind] = chance.poisson(usual * wear).clip(max=MOST_DAMAGE[kind])
    impression = value_kept(cars) + chance.normal(0, 0.15, len(cars))
    cars["condition"] = np.select([impression > 0.9, impression > 0.7], ["good", "fair"], "poor")
    cars["price"] = (cars["real_price"] * value_kept(cars)).round()
    return cars


def flatter(cars: pd.DataFrame, share: float) -> pd.DataFrame:
    """The cars as a dealer's photos show them, with this share of their blemishes hidden. Prices don't change."""
    if not 0 <= share <= 1:
        raise ValueError(f"The share of the damage to hide must be from 0 to 1, not {share}.")
    # Each car rounds its own way, so the share is right on average and more flattery never shows more damage.
    rounding = np.array([np.random.default_rng(car).random(len(DAMAGE_COST)) for car in cars["id"]])
    shown = (cars[list(DAMAGE_COST)].to_numpy(float) * (1 - share) + rounding.reshape(-1, len(DAMAGE_COST))).astype(int)
    return cars.assign(**dict(zip(DAMAGE_COST, shown.T, strict=True)))
