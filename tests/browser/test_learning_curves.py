CURVES = """
import pandas as pd
from convbook.widgets.learning_curves import LearningCurves
runs = pd.DataFrame(
    {"data": data, "model": model, "size": size, "error": error + seed}
    for data, sizes in {"cars": [10, 100], "digits": [10, 100, 1000]}.items()
    for size in sizes
    for model, error in {"linear": 10, "network": 5 + 500 / size}.items()
    for seed in range(3)
)
LearningCurves(runs)
"""


def test_learning_curves_rank_the_models_at_the_chosen_size(lab):
    widget = lab.widget(CURVES)
    assert widget.text("verdict") == "Lowest mean error: linear; it wins in every run."
    widget.choose("Data", "digits")
    widget.slide("Training examples", 2)
    assert widget.text("verdict") == "Lowest mean error: network; it wins in every run."
    assert "6.5%" in widget.text("ranking") and "5.5 to 7.5" in widget.text("ranking")

    widget.choose("Data", "cars")
    assert "With 100 examples" in widget.text("ranking") and "overlap" in widget.text("verdict")
    assert not widget.problem
