from pathlib import Path

import numpy as np

from convbook.folders import DATA

STORED = Path(__file__).parents[1] / "stored"
ROW = {"mileage": 40000.125, "colour": "Red", "registered": "2019-03-25", "photo": "chelsea"}
COFFEE = DATA / "photos" / "coffee.png"


def loading(kind):
    return (
        "from convbook.saving import load_model\n"
        "from convbook.widgets.prediction import TryClassifier, TryPriceModel\n"
        f"model = load_model({str(STORED / f'format-1-{kind}.safetensors')!r})\n"
    )


def test_the_classifier_answers_for_an_uploaded_photo(lab):
    widget = lab.widget(loading("classifier") + "model.classes[2] = '<b>wall</b>'\nTryClassifier(model, 'chelsea')")
    assert "says <b>wall</b>, with probability 50%" in widget.text("answer")
    before = widget.pixels("photo")
    widget.upload(COFFEE)
    best, chance = next(iter(lab.python("model.predict('coffee')").items()))
    assert f"says {best}, with probability {chance:.0%}" in widget.text("answer")
    assert not np.array_equal(widget.pixels("photo"), before)


def test_the_price_follows_typed_values_and_the_photo(lab):
    widget = lab.widget(loading("fused") + f"TryPriceModel(model, {ROW})")

    def shows(**changes):
        return f"{lab.python(f'model.predict({ROW | changes})'):,.0f}" in widget.text("answer")

    assert shows() and not shows(mileage=12500)
    widget.type("mileage", "8000 miles")
    assert "learned from km" in widget.problem
    widget.type("mileage", "12 500 km")
    assert not widget.problem and shows(mileage=12500) and "12500 km" in widget.text("read")
    widget.type("colour", "<i>Teal</i>")
    assert "<i>Teal</i>" in widget.text("read") and "unseen" in widget.text("read")
    widget.upload(COFFEE)
    assert shows(mileage=12500, colour=None, photo="coffee")
