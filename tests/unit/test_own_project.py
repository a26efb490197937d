import matplotlib
from listing_files import write_listings
from own_project import run_lesson

from convbook.saving import load_model


def test_the_lesson_runs_on_a_learners_table(tmp_path, monkeypatch):
    matplotlib.use("agg")
    monkeypatch.chdir(tmp_path)
    table = write_listings(tmp_path / "my cars", 120)
    earlier = tmp_path / "models" / "listings-prices.safetensors"
    earlier.parent.mkdir()
    earlier.write_text("an earlier model")

    lesson = run_lesson(table, skip="Route A", TARGET="Price")

    assert lesson["route"] == "B" and lesson["names"] == ["make", "mileage", "registered"]
    assert lesson["verdict"] == "The photo helps."
    assert earlier.read_text() == "an earlier model"
    model, row = load_model(lesson["pricer_file"]), dict(lesson["listing"], make="Tesla")
    assert model.predict(row | {"mileage": "12 500 km"}) > 2 * model.predict(row | {"mileage": "190,000"})
