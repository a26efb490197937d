"""Composed scenes: a real bear pasted into a real landscape."""

import random

from PIL import Image, ImageOps

SIDE = 224


def random_view(landscape: Image.Image, chance: random.Random) -> Image.Image:
    """A random square of the landscape, at the size that a ResNet was trained on."""
    side = chance.uniform(0.4, 1) * min(landscape.size)
    left, top = (chance.uniform(0, length - side) for length in landscape.size)
    return landscape.resize((SIDE, SIDE), Image.Resampling.BILINEAR, (left, top, left + side, top + side))


def paste_bear(view: Image.Image, bear: Image.Image, width: int, centre: tuple[float, float]) -> Image.Image:
    """A copy of the view, with the bear `width` pixels wide around `centre`, which is (row, column)."""
    bear = ImageOps.contain(bear, (width, width))
    scene = view.copy()
    scene.paste(bear, (round(centre[1] - bear.width / 2), round(centre[0] - bear.height / 2)), bear)
    return scene


def random_scene(landscape: Image.Image, bears: list[Image.Image], width: int, chance: random.Random) -> Image.Image:
    """A random view with one of the bears anywhere inside it, facing either way. A width of 0 means no bear."""
    view = random_view(landscape, chance)
    if not width:
        return view
    bear = chance.choice(bears)
    row, column = (chance.uniform(width / 2, SIDE - width / 2) for _ in range(2))
    return paste_bear(view, ImageOps.mirror(bear) if chance.random() < 0.5 else bear, width, (row, column))
