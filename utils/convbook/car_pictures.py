"""Simulated photos of the market's cars: a small solid model, seen in perspective and painted with Pillow.

Lengths are in metres: x runs from tail to nose, y upwards, and z towards the side that the camera sees.
"""

import math
import random
from typing import Any

import numpy as np
import pandas as pd
import torch
from PIL import Image, ImageDraw, ImageOps

from convbook.car_market import MOST_DAMAGE

WIDTH, HEIGHT = 128, 80
_SUPERSAMPLING = 3

_PAINTS = {
    "Grey": (118, 123, 130),
    "Blue": (40, 84, 176),
    "Red": (190, 28, 44),
    "Green": (30, 112, 78),
    "Black": (48, 50, 58),
    "Silver": (178, 184, 192),
    "White": (226, 226, 222),
    "Violet": (112, 64, 152),
    "Yellow": (232, 196, 48),
    "Beige": (200, 182, 146),
}
_GLASS, _RUBBER = (36, 54, 70), (22, 22, 25)

# A body is a stack of slices, from sill to roof. Only the tail differs between bodies.
_LEVELS = np.array([0.2, 0.32, 0.48, 0.62, 0.78, 0.88, 0.98, 1.44, 1.51, 1.53])
_HALF_WIDTH = np.array([0.78, 0.83, 0.85, 0.85, 0.84, 0.82, 0.79, 0.64, 0.54, 0.3])
_NOSE = np.array([2.0, 2.1, 2.12, 2.06, 1.98, 1.72, 1.12, 0.42, 0.15, -0.1])
_TAILS = {
    "hatchback": [-1.8, -1.88, -1.9, -1.86, -1.85, -1.83, -1.8, -1.42, -1.22, -0.9],
    "liftback": [-2.0, -2.1, -2.12, -2.08, -2.06, -2.04, -1.98, -1.0, -0.72, -0.5],
    "saloon": [-2.1, -2.2, -2.22, -2.18, -2.17, -2.14, -1.55, -1.02, -0.8, -0.55],
    "estate": [-2.1, -2.18, -2.2, -2.16, -2.15, -2.14, -2.12, -1.92, -1.78, -1.5],
}
_CORNER = 0.24
_TURN = np.linspace(0, 2 * np.pi, 20, endpoint=False)
_CIRCLE = np.column_stack([np.cos(_TURN), np.sin(_TURN)])


def draw_car(car: Any, scale: int = 1) -> Image.Image:
    """A simulated photo of one row of the market, 128 x 80 pixels times `scale`.

    The row's `id` fixes the scene, the pose and where each blemish would be, so changing the damage moves nothing else.
    """
    chance = random.Random(int(car["id"]))
    picture = _scenery(chance, _SUPERSAMPLING * scale)
    painter = _Painter(picture, chance)
    _body(painter, car, chance)
    _fittings(painter, car)
    _damage(painter, car)
    picture = picture.reduce(_SUPERSAMPLING)
    light = chance.uniform(0.85, 1.1) * (1 + chance.uniform(-0.06, 0.06) * np.array([[1], [0], [-1]]))
    picture = picture.point((light * np.arange(256)).clip(max=255).astype(int).ravel().tolist())
    return ImageOps.mirror(picture) if chance.random() < 0.5 else picture


def draw_cars(cars: pd.DataFrame) -> torch.Tensor:
    """A photo of every row, as bytes (cars x 3 x 80 x 128, from 0 to 255), which take a quarter of floats' memory."""
    return torch.from_numpy(np.array([draw_car(car) for car in cars.to_dict("records")])).permute(0, 3, 1, 2)


def _shade(colour: Any, light: float, glare: float = 0) -> tuple[int, ...]:
    return tuple(min(255, int(channel * light + glare)) for channel in colour)


def _scenery(chance: random.Random, zoom: int) -> Image.Image:
    """Sky, a row of trees or buildings, and a forecourt."""
    sky = chance.choice([(120, 172, 228), (150, 190, 226), (176, 184, 196), (206, 196, 196)])
    ground = _shade(chance.choice([(128, 128, 132), (150, 144, 134), (112, 116, 122)]), chance.uniform(0.85, 1.2))
    horizon, wooded = chance.uniform(30, 40), chance.random() < 0.5
    rows = np.arange(HEIGHT * zoom)[:, None, None] / zoom
    column = np.where(rows < horizon, np.add(sky, 1.5 * rows), np.add(ground, 14 - 0.6 * (rows - horizon)))
    picture = Image.fromarray(column.clip(0, 255).astype(np.uint8))
    picture = picture.resize((WIDTH * zoom, HEIGHT * zoom), Image.Resampling.NEAREST)
    pen = ImageDraw.Draw(picture)
    for _ in range(16 if wooded else 7):
        left, size, light = chance.uniform(-15, WIDTH), chance.uniform(12, 28), chance.uniform(0.8, 1.2)
        box = np.array([left, horizon - size, left + chance.uniform(16, 30), horizon]) * zoom
        if wooded:
            pen.rounded_rectangle(
                box.tolist(), 8 * zoom, _shade((104, 140, 104), light), corners=(True, True, False, False)
            )
        else:
            pen.rectangle(box.tolist(), _shade((170, 166, 166), light))
            for top in np.arange(box[1] + 3 * zoom, box[3] - 4 * zoom, 6 * zoom):
                pen.rectangle(
                    [box[0] + 2 * zoom, top, box[2] - 2 * zoom, top + 2 * zoom], _shade((146, 152, 164), light)
                )
    return picture


class _Painter:
    """Paints shapes given in metres, as a camera at a random spot in front and to the side of the car sees them."""

    def __init__(self, picture: Image.Image, chance: random.Random) -> None:
        self.pen = ImageDraw.Draw(picture, "RGBA")
        turn, tilt = chance.uniform(0.25, 0.62), chance.uniform(0.1, 0.24)
        right = (math.cos(turn), 0, -math.sin(turn))
        towards = (math.sin(turn) * math.cos(tilt), math.sin(tilt), math.cos(turn) * math.cos(tilt))
        self.axes = np.column_stack([right, np.cross(right, towards), towards])
        self.metre = picture.width * chance.uniform(0.185, 0.205)
        self.origin = np.multiply(picture.size, (chance.uniform(0.48, 0.52), chance.uniform(0.7, 0.78)))

    def project(self, points: Any) -> np.ndarray:
        seen = np.asarray(points) @ self.axes
        return self.origin + seen[..., :2] * (self.metre / (1 - seen[..., 2:] / 14))

    def paint(self, points: Any, colour: tuple[int, ...], stroke: float = 0) -> None:
        """Fill the shape, or with a `stroke` width draw a line through its points."""
        path = self.project(points).ravel().tolist()
        if stroke:
            self.pen.line(path, colour, max(1, round(stroke * self.metre)))
        else:
            self.pen.polygon(path, colour)

    def side(self, outline: Any, colour: tuple[int, ...], stroke: float = 0) -> None:
        """Paint (x, y) points on the near side."""
        x, y = np.transpose(outline)
        self.paint(np.array([x, y, np.interp(y, _LEVELS, _HALF_WIDTH)]).T, colour, stroke)

    def front(self, outline: Any, colour: tuple[int, ...], stroke: float = 0) -> None:
        """Paint (z, y) points on the nose, bonnet or windscreen."""
        z, y = np.transpose(outline)
        self.paint(np.array([np.interp(y, _LEVELS, _NOSE), y, z]).T, colour, stroke)

    def disc(self, x: float, z: float, radius: float, colour: tuple[int, ...]) -> None:
        """Paint a circle round an axle."""
        self.paint(np.column_stack([_CIRCLE * radius + (x, 0.32), np.full(len(_CIRCLE), z)]), colour)


def _body(painter: _Painter, car: Any, chance: random.Random) -> None:
    """The shadow, the far wheels, and the panels from the sill up, each lit by how it faces the sun."""
    tail, inset = np.array(_TAILS[car["body"]]), _CORNER * np.array([[0], [0.3], [1]])
    x = np.concatenate([tail + inset, _NOSE - inset[::-1]])
    z = _HALF_WIDTH - np.concatenate([inset[::-1], inset])
    x, z = np.concatenate([x, x[::-1], x[:1]]), np.concatenate([z, -z[::-1], z[:1]])
    slices = np.stack([x, np.broadcast_to(_LEVELS, x.shape), z]).T
    for spread in (1.14, 1.05):
        painter.paint(slices[2] * (spread, 0, spread + 0.1), (0, 0, 10, 70))
    for z in (-0.8, -0.7, -0.6):
        painter.disc(1.3, z, 0.32, _RUBBER)

    panels = np.stack([slices[:-1, :-1], slices[:-1, 1:], slices[1:, 1:], slices[1:, :-1]], axis=2)
    normals = np.cross(panels[:, :, 2] - panels[:, :, 0], panels[:, :, 3] - panels[:, :, 1])
    normals /= np.linalg.norm(normals, axis=-1, keepdims=True)
    lit = normals @ (chance.uniform(-0.2, 0.5), 0.8, chance.uniform(0.3, 0.6))
    gloss = (50 if car["met_color"] else 30) * lit.clip(0) ** 2
    colours = (np.multiply.outer(0.72 + 0.4 * lit, _PAINTS[car["color"]]) + gloss[..., None]).clip(0, 255).astype(int)
    colours[3, [3, 4, 6]], colours[3:5, :2] = (240, 240, 224), (200, 30, 30)  # The lamps wrap round the corners.
    seen = normals @ painter.axes[:, 2] > -0.05
    for panel, colour in zip(
        painter.project(panels[seen]).reshape(-1, 8).tolist(), colours[seen].tolist(), strict=True
    ):
        painter.pen.polygon(panel, tuple(colour))
    painter.paint(slices[-1], tuple(colours[-1, 2].tolist()))


def _fittings(painter: _Painter, car: Any) -> None:
    """Windows, doors, grille and wheels."""
    paint, tail = _PAINTS[car["color"]], _TAILS[car["body"]]
    painter.side([(tail[6] + 0.42, 1.0), (0.84, 1.0), (0.16, 1.41), (tail[7] + 0.34, 1.41)], _GLASS)
    painter.front([(0.62, 1.0), (-0.62, 1.0), (-0.48, 1.41), (0.48, 1.41)], _shade(_GLASS, 1.5))
    painter.front([(-0.1, 1.0), (-0.4, 1.0), (-0.1, 1.41), (0.1, 1.41)], (255, 255, 255, 22))
    painter.front([(0.34, 0.64), (-0.34, 0.64), (-0.38, 0.75), (0.38, 0.75)], _RUBBER)
    painter.front([(0.5, 0.27), (-0.5, 0.27), (-0.55, 0.36), (0.55, 0.36)], _RUBBER)
    painter.front([(0.25, 0.4), (-0.25, 0.4), (-0.25, 0.51), (0.25, 0.51)], (236, 204, 60))
    for z in (0.52, -0.52):
        painter.front([(z + 0.1, 0.62), (z - 0.1, 0.62), (z - 0.1, 0.78), (z + 0.1, 0.78)], (240, 240, 224))
    for edge in (-0.2, -1.05) if car["doors"] > 3 else (-0.5,):
        painter.side([(edge, 0.24), (edge, 0.62), (edge, 0.98)], (0, 0, 0, 70), 0.02)
        painter.side([(edge + 0.08, 0.84), (edge + 0.26, 0.84)], _shade(paint, 0.5), 0.04)
        if edge > tail[7] + 0.34:
            painter.side([(edge, 0.99), (edge, 1.42)], _shade(paint, 0.85), 0.07)
    painter.side([(0.86, 0.24), (0.86, 0.62), (0.86, 0.98)], (0, 0, 0, 70), 0.02)
    painter.side(_CIRCLE * (0.1, 0.06) + (0.72, 1.03), _shade(paint, 0.7))
    if car["tow_bar"]:
        painter.paint([(tail[0], 0.26, 0.5), (tail[0] - 0.3, 0.26, 0.5), (tail[0] - 0.3, 0.4, 0.5)], _RUBBER, 0.05)
    for axle in (-1.25, 1.3):
        painter.side((_CIRCLE * 0.39 + (axle, 0.32)).clip((-9, 0.2)), (10, 10, 12))
        for z in (0.66, 0.76, 0.85):
            painter.disc(axle, z, 0.32, _shade(_RUBBER, 1.5 if z > 0.8 else 1))
        painter.disc(axle, 0.85, 0.2, (70, 72, 78) if car["metallic_rim"] else (156, 160, 166))
        for x, y in _CIRCLE[::4] * 0.2 if car["metallic_rim"] else ():
            painter.paint([(axle, 0.32, 0.85), (axle + x, 0.32 + y, 0.85)], (196, 200, 206), 0.06)
        painter.disc(axle, 0.85, 0.06, (110, 114, 120))


def _damage(painter: _Painter, car: Any) -> None:
    """Dents, then rust, then scratches, in spots along the side that the wheels leave free; then the crack."""
    chance = np.random.default_rng(int(car["id"]))
    low = [(x, 0.42) for x in (-0.66, -0.22, 0.24, 0.7)]
    high = [(x, 0.8) for x in (-1.42, -0.86, -0.42, 0.02, 0.46, 0.9, 1.34)]
    spots = chance.permutation(low + high) + chance.uniform(-0.04, 0.04, (len(low + high), 2))
    # Every possible blemish gets its shape whether it is painted or not, so one more never moves the others.
    shapes = chance.uniform(0.7, 1.3, (3, max(MOST_DAMAGE.values()), len(_CIRCLE), 1))
    for spot, shape in zip(spots, shapes[0, : int(car["dents"])], strict=False):
        hollow = _CIRCLE * (0.25, 0.15) * shape[::2].repeat(2, axis=0) ** 0.3
        painter.side(spot + hollow, (255, 255, 255, 85))
        for size in (0.92, 0.72, 0.5):
            painter.side(spot + hollow * size + (0, 0.17 * (1.1 - size)), (0, 0, 0, 100))
    for spot, shape in zip(spots[::-1], shapes[1, : int(car["rust"])], strict=False):
        for size, colour in ((1, (150, 84, 30, 190)), (0.78, (186, 106, 36)), (0.4, (136, 70, 28))):
            painter.side(spot + _CIRCLE * shape * (0.22 * size, 0.14 * size), colour)
    for spot, shape in zip(spots[3:], shapes[2, : int(car["scratches"])], strict=False):
        along = np.linspace(-1, 1, 5)[:, None]
        line = spot + along * (0.3, 0.4 * (shape[5, 0] - 1)) + (shape[:5] - 1) * (0, 0.1)
        painter.side(line - (0, 0.03), (0, 0, 0, 150), 0.03)
        painter.side(line, (250, 250, 245), 0.035)
    if car["crack"]:
        impact = (chance.uniform(-0.15, 0.15), 1.2)
        for ray in _CIRCLE[::2] * shapes[0, 0, ::2] * (0.36, 0.16):
            painter.front([impact, impact + ray], (236, 244, 250), 0.025)
