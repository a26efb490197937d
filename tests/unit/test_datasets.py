import pytest

from convbook.datasets import load_bears, load_cars, load_clothes, load_digits, load_landscapes
from convbook.folders import DATA


@pytest.mark.parametrize("load", [load_digits, load_clothes])
def test_small_images_are_balanced_and_shuffled(load):
    images, labels = load()
    assert (images.shape, images.min(), images.max()) == ((5000, 1, 28, 28), 0, 1)
    assert labels.bincount().tolist() == [500] * 10
    assert len(labels[:100].unique()) == 10


def test_cars():
    cars = load_cars()
    assert cars.shape == (1436, 39)
    assert cars.price.corr(cars.age) < -0.8


def test_bears_and_landscapes():
    assert [bear.getchannel("A").getextrema() for bear in load_bears()] == [(0, 255)] * 2
    assert [(scene.mode, scene.width) for scene in load_landscapes()] == [("RGB", 900)] * 7


def test_the_data_stays_small():
    assert sum(path.stat().st_size for path in DATA.rglob("*")) < 15e6
