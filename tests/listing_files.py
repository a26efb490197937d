"""Small generated sets of listings, for the tests and the benchmark."""

import numpy as np
import pandas as pd
from PIL import Image


def write_photo(path, seed, side=64, brightness=128):
    path.parent.mkdir(parents=True, exist_ok=True)
    pixels = np.random.default_rng(seed).integers(-60, 60, (6, 8, 3)) + int(brightness)
    Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).resize((side * 4 // 3, side)).save(path, "jpeg")
    return path


def write_listings(folder, rows, side=64):
    """Listings whose price depends on the table and on the photo's brightness. Returns the table's path."""
    chance = np.random.default_rng(0)
    shine, mileage = chance.uniform(60, 200, rows), chance.integers(1000, 200_000, rows)
    for row in range(rows):
        write_photo(folder / "photos" / f"{row}.jpg", row, side, shine[row])
    table = {
        "Advert ID": np.arange(rows),
        "Make": chance.choice(["Citroën", "Škoda", "Ford"], rows),
        "Mileage": [f"{km:,} km" for km in mileage],
        "Registered": (pd.Timestamp("2010") + pd.to_timedelta(chance.integers(4000, size=rows), "D")).strftime(
            "%d.%m.%Y"
        ),
        "Price": [f"£{price:,.0f}" for price in 150 * shine * np.exp(-mileage / 150_000)],
        "Photo": [f"photos\\{row}.jpg" for row in range(rows)],
    }
    pd.DataFrame(table).to_csv(folder / "listings.csv", index=False)
    return folder / "listings.csv"


def write_dvm_car(folder, adverts):
    """DVM-CAR's layout, with two photos of each advert but the first, which has none. The second has no price."""
    lines = [
        "Maker, Genmodel, Genmodel_ID,Adv_ID,Adv_year,Adv_month,Color,Reg_year,Bodytype,Runned_Miles,Engin_size,"
        "Gearbox,Fuel_type,Price,Seat_num,Door_num"
    ]
    for number in range(adverts):
        model, year = ["S3", "A4", "100"][number % 3], 2008 + number % 9
        advert, miles = f"7_{number % 3}$${number}", "1 mile" if number == 2 else 900 * number
        price = "Uknown" if number == 1 else 1500 * (year - 2005) + 7 * number
        lines.append(
            f"Audi,{model},7_{number % 3},{advert},2018,4,Black,{year},Saloon,{miles},2.0L,Manual,Petrol,{price},5,4"
        )
        for image in (1, 2) if number else ():
            name = f"Audi$${model}$${year}$$Black$${advert}$$image_{image}.jpg"
            write_photo(folder / "confirmed_fronts" / "Audi" / str(year) / name, 2 * number + image)
    (folder / "tables_V2.0").mkdir()
    (folder / "tables_V2.0" / "Ad_table.csv").write_text("\n".join(lines), encoding="utf-8")
    return folder
