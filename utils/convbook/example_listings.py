"""The simulated car market as a learner's own data would arrive: a typed table beside a folder of photos."""

import hashlib
from pathlib import Path

from filelock import FileLock
from PIL import ImageOps

from convbook.car_market import simulate_market
from convbook.car_pictures import draw_car
from convbook.folders import cache_folder
from convbook.progress import progress

_COLUMNS = ["id", "body", "color", "age", "km", "fuel_type", "hp", "weight", "automatic_airco", "condition", "price"]


def simulated_listings() -> Path:
    """Write the real Corollas, with simulated damage, prices and photos, into the cache. Returns the table's path."""
    cars = simulate_market()
    table = cars[_COLUMNS].assign(
        km=[f"{km:,} km".replace(",", " ") for km in cars["km"]],
        price=[f"€ {price:,.0f}".replace(",", ".") for price in cars["price"]],
        photo=[f"photos/{number}.jpg" for number in cars["id"]],
    )
    content = table.rename(columns={"km": "mileage"}).to_csv(sep=";", index=False).encode()
    # Named after its contents, so that a change to the market or the drawing gets a new folder.
    digest = hashlib.sha256(content + draw_car(cars.iloc[0]).tobytes()).hexdigest()[:16]
    folder = cache_folder() / "simulated-cars" / digest
    (folder / "photos").mkdir(parents=True, exist_ok=True)
    with FileLock(folder / "lock"), progress("Drawing", len(cars)) as bar:
        for car, name in zip(cars.to_dict("records"), table["photo"], strict=True):
            if not (folder / name).exists():
                # Square, so that a centre crop keeps both ends of the car.
                ImageOps.pad(draw_car(car, 2), (256, 256), color="grey").save(folder / "unfinished.jpg", quality=90)
                (folder / "unfinished.jpg").replace(folder / name)
            bar.update()
        (folder / "unfinished.csv").write_bytes(content)
        return (folder / "unfinished.csv").replace(folder / "simulated-cars.csv")
