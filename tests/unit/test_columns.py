import numpy as np
import pandas as pd
import pytest
from listing_files import write_dvm_car, write_photo
from PIL import Image

from convbook.columns import choose_columns, encode, fit_columns, listing_groups
from convbook.listings import load_listings


@pytest.fixture
def listings(tmp_path):
    chance = np.random.default_rng(0)
    photos = [write_photo(tmp_path / f"{row}.jpg", row) for row in range(40)]
    colours = ["Red", "Blue", "red", "Grey"] * 10
    km, price = chance.integers(1000, 99_000, (2, 40)).astype(float)
    return pd.DataFrame({"colour": colours, "km": km, "price": price, "photo": photos})


def test_copies_repeats_and_adverts_are_joined_through_each_other(listings, tmp_path):
    listings["advert_id"] = [None, None, *range(38)]
    Image.open(listings["photo"][2]).resize((170, 128)).save(listings["photo"][3])
    listings.loc[4, ["colour", "km", "price"]] = listings.loc[3, ["colour", "km", "price"]]
    listings.loc[5, "advert_id"] = listings["advert_id"][4]
    groups = listing_groups(listings)
    assert len(set(groups[2:6])) == 1 and len(set(groups)) == 37


def test_an_advert_column_is_recognised_under_any_name(listings):
    listings["inserat"], listings["view"] = [f"x{row // 2}" for row in range(40)], ["front", "side"] * 20
    listings["price"], listings["dealer_id"] = 100 + np.arange(40) // 2, np.arange(40) % 3
    assert listing_groups(listings).tolist() == [row // 2 for row in range(40)]
    assert choose_columns(listings) == ["colour", "km", "view"]


def test_dvm_car_is_grouped_by_advert_and_not_by_model(tmp_path):
    listings = load_listings(write_dvm_car(tmp_path, 32))
    assert listing_groups(listings).tolist() == [row // 2 for row in range(60)]
    assert choose_columns(listings) == ["genmodel", "reg_year", "runned_miles"]


def test_identifiers_and_columns_made_from_the_price_are_set_aside(listings, capsys):
    listings["position"], listings["title"] = np.arange(40), [f"Lovely car {row}" for row in range(40)]
    listings["price per km"], listings["width"] = listings["price"] / listings["km"], listings["km"] % 7
    assert choose_columns(listings) == ["colour", "km", "width"]
    assert "Set aside 3 columns" in capsys.readouterr().out


def test_encoding_uses_only_what_it_was_fitted_on():
    training = pd.DataFrame({"km": [10, 30, None], "colour": ["Red", "red", "Blue"], "zip": [75, 75, 13]})
    new = pd.DataFrame({"km": ["20 km", 1e9, ""], "colour": ["RED ", "Teal", None], "zip": ["75", 76, 75.0]})
    assert encode(fit_columns(training, list(training)), new).tolist() == [[0, 0, 1, 1], [1, 0, 0, 0], [0, 1, 0, 1]]


def test_a_typed_value_must_be_clear_and_in_the_right_unit():
    training = pd.DataFrame({"km": [1000, 90_000]})
    training.attrs["notation"] = {"km": ("km", ",")}
    (column,) = fit_columns(training, ["km"])
    assert column.read("12 500 km") == column.read("12.500") == column.read(np.int64(12500)) == 12500
    for typed, message in [
        ("12,500", "could mean 12500 or 12.5"),
        ("80 miles", "learned from km"),
        ("far", "not a number"),
    ]:
        with pytest.raises(ValueError, match=message):
            column.read(typed)
