import numpy as np
from playwright.sync_api import expect

PRICER = """
import numpy, torch
from convbook.car_market import simulate_market
from convbook.car_pictures import draw_car
from convbook.widgets.cars import CarPricer
cars = simulate_market()[:5].assign(scratches=0, dents=0, rust=0, crack=0)
def encode(rows):
    return torch.tensor(rows[["age", "km"]].assign(poor=rows["condition"] == "poor").to_numpy(float))
pricers = {
    "table": lambda photos, table: 20_000 - table @ torch.tensor([100, 0.01, 1000]).double(),
    "photo": lambda photos, table: photos.flatten(1).sum(1) / 300,
}
pricer = CarPricer(cars, encode, pricers)
pricer
"""
TRAINER = """
import threading
from convbook.widgets.cars import DesignTrainer
calls, go_on = [], threading.Event()
def experiment(design, width, epochs, seed, report):
    calls.append([design, width, epochs, seed])
    if design == "broken":
        raise RuntimeError("no such layer")
    for epoch in range(epochs):
        report(20 - epoch, 25 - epoch)
        go_on.wait(1.5)
        go_on.set()
DesignTrainer(experiment, ["broken", "dense", "conv"], baseline=13)
"""


def price(lab, name):
    return lab.python(f"pricer.views['prices'].values.get({name!r})")


def test_pricer_shows_the_damage_and_the_dealer_hides_it(lab):
    widget = lab.widget(PRICER)
    widget.slide("Car", 2)
    spotless, clean_price = widget.pixels("photo"), price(lab, "photo")
    assert np.array_equal(spotless, lab.python("numpy.array(draw_car(cars.iloc[2], 2))"))
    assert "€13,950" in widget.text("prices")

    for label, count in {"Scratches": 1, "Dents": 2, "Rust": 3}.items():
        widget.slide(label, count)
    widget.toggle("Cracked windscreen")
    true_price = f"€{13_950 * 0.98 * 0.96**2 * 0.94**3 * 0.92:,.0f}"
    assert true_price in widget.text("prices")
    assert not np.array_equal(widget.pixels("photo"), spotless) and price(lab, "photo") != clean_price

    widget.slide("Flattery", 10)
    assert np.array_equal(widget.pixels("photo"), spotless) and price(lab, "photo") == clean_price
    assert true_price in widget.text("prices") and "the photo shows 0%" in widget.text("readout")
    assert not widget.problem


def test_pricer_passes_on_the_table_and_restores_the_car(lab):
    widget = lab.widget(PRICER)
    before = widget.text("prices")
    widget.slide("Age", 49)
    widget.slide("Mileage", 2)
    widget.choose("Declared condition", "poor")
    assert f"€{20_000 - 100 * 50 - 100 - 1000:,}" in widget.text("prices")
    assert "True price" not in widget.text("prices") and "unknown" in widget.text("readout")
    widget.click("Restore this car")
    assert widget.text("prices") == before and not widget.problem


def test_trainer_draws_its_curve_while_it_trains(lab):
    widget = lab.widget(TRAINER)
    widget.choose("Design", "dense")
    widget.slide("Bottleneck width", 2)
    widget.slide("Epochs", 1)
    widget.root.get_by_role("button", name="Train").click()
    expect(widget.view("status")).to_contain_text("Epoch 1 of 5: 20.0% on honest photos, 25.0%", timeout=30_000)
    widget.settle()
    assert "Epoch 5 of 5" in widget.text("status") and "21.0%" in widget.text("runs")
    widget.click("Train")
    assert lab.python("calls") == [["dense", 4, 5, 0], ["dense", 4, 5, 1]]

    widget.choose("Design", "broken")
    widget.click("Train")
    assert "no such layer" in widget.problem
