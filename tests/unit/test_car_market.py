import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from convbook.car_market import DAMAGE_COST, MOST_DAMAGE, flatter, simulate_market, value_kept
from convbook.datasets import load_cars

CARS = simulate_market()
KINDS = list(DAMAGE_COST)


def test_the_real_columns_are_untouched():
    real = load_cars().rename(columns={"price": "real_price"})
    assert CARS[real.columns].equals(real)


def test_prices_follow_the_stated_rule():
    kept = 0.98**CARS.scratches * 0.96**CARS.dents * 0.94**CARS.rust * 0.92**CARS.crack
    assert np.allclose(CARS.price, CARS.real_price * kept, atol=0.5)
    assert value_kept({"scratches": 0, "dents": 2, "rust": 1, "crack": 0}) == pytest.approx(0.96 * 0.96 * 0.94)


def test_a_seed_fixes_the_market():
    assert simulate_market().equals(CARS)
    assert not simulate_market(1).price.equals(CARS.price)


def test_damage_spans_its_limits():
    assert CARS[KINDS].max().to_dict() == MOST_DAMAGE
    assert (CARS[KINDS].min() == 0).all()


def test_the_declared_condition_is_informative_but_rough():
    kept = CARS.assign(kept=value_kept(CARS)).groupby("condition").kept
    assert kept.mean()["good"] > kept.mean()["fair"] > kept.mean()["poor"]
    assert kept.min()["good"] < kept.max()["poor"]


@pytest.mark.parametrize(("word", "body"), [("SEDAN", "saloon"), ("WAGON", "estate"), ("LIFTB", "liftback")])
def test_the_body_follows_the_model_name(word, body):
    assert set(CARS[CARS.model.str.contains(word)].body) == {body}


@settings(derandomize=True, max_examples=20, deadline=None)
@given(st.floats(0, 1), st.floats(0, 1))
def test_more_flattery_never_shows_more_damage_and_changes_nothing_else(one, other):
    cars = CARS[:100]
    less, more = flatter(cars, min(one, other)), flatter(cars, max(one, other))
    assert (more[KINDS] <= less[KINDS]).all(axis=None) and (less[KINDS] <= cars[KINDS]).all(axis=None)
    assert more.drop(columns=KINDS).equals(cars.drop(columns=KINDS))


@pytest.mark.parametrize("share", [0, 0.25, 0.5, 1])
def test_flattery_hides_its_share_on_average(share):
    shown = flatter(CARS, share)[KINDS].sum(axis=0).sum() / CARS[KINDS].sum(axis=0).sum()
    assert shown == pytest.approx(1 - share, abs=0.02 if 0 < share < 1 else 0)


def test_a_car_is_flattered_alike_alone_and_among_others():
    assert flatter(CARS[40:60], 0.5).equals(flatter(CARS, 0.5)[40:60])


@pytest.mark.parametrize("share", [-0.1, 50, float("nan")])
def test_an_impossible_share_is_refused(share):
    with pytest.raises(ValueError, match="from 0 to 1"):
        flatter(CARS, share)
