import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from convbook.car_market import MOST_DAMAGE, simulate_market
from convbook.car_pictures import draw_car, draw_cars

CARS = simulate_market()
SPOTLESS = dict.fromkeys(MOST_DAMAGE, 0)


def pixels(row, **changes):
    return np.asarray(draw_car(CARS.iloc[row].to_dict() | SPOTLESS | changes)).astype(int)


def changed(before, after):
    return np.abs(before - after).max(axis=2) > 12


def test_a_batch_holds_each_cars_own_picture():
    cars = CARS.drop_duplicates(["color", "body"])
    photos = draw_cars(cars)
    assert photos.shape == (len(cars), 3, 80, 128) and photos.dtype == torch.uint8
    assert np.array_equal(photos[-1].permute(1, 2, 0), draw_car(cars.iloc[-1]))


def test_a_larger_picture_shows_the_same_scene():
    large = draw_car(CARS.iloc[3], scale=2)
    assert large.size == (256, 160)
    assert np.abs(np.asarray(large.reduce(2)).astype(int) - draw_car(CARS.iloc[3])).mean() < 4


@pytest.mark.parametrize(("colour", "channel"), [("Red", 0), ("Green", 1), ("Blue", 2)])
def test_the_paint_follows_the_row(colour, channel):
    painted = pixels(0, color=colour)
    assert painted[changed(painted, pixels(0, color="Grey"))].mean(axis=0).argmax() == channel


@pytest.mark.parametrize("change", [{"body": "estate"}, {"body": "saloon"}, {"doors": 5}, {"metallic_rim": 1}])
def test_the_shape_follows_the_row(change):
    assert changed(pixels(0), pixels(0, **change)).sum() > 20


def test_the_picture_gives_away_neither_price_nor_age():
    assert np.array_equal(pixels(0), pixels(0, price=1, real_price=1, age=1, km=1, condition="poor"))


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.integers(0, len(CARS) - 1), st.sampled_from(list(MOST_DAMAGE)), st.integers(0, 4))
def test_one_more_blemish_is_visible_and_changes_one_small_place(row, kind, count):
    count %= MOST_DAMAGE[kind]
    rows, columns = changed(pixels(row, **{kind: count}), pixels(row, **{kind: count + 1})).nonzero()
    assert len(rows) >= 8
    assert np.ptp(rows) < 16 and np.ptp(columns) < 22
