import pytest
import torch
import torch.nn.functional as F
from jupyter_lab import Widget
from lessons import SOURCES, read_lesson
from openpyxl import load_workbook

IMAGE = torch.tensor([[3.0, 1, 4, 1], [5, 9, 2, 6], [5, 3, 5, 8], [9, 7, 0, 3]])
KERNEL = torch.tensor([[1.0, 2], [-1, -3]])


@pytest.fixture(scope="module")
def lesson(lab):
    with lab.running(read_lesson(SOURCES[1])):
        yield lab


def test_the_four_views_light_up_together_for_any_stride_and_padding(lesson):
    widget, kernel = Widget(lesson.cell("FourViews(image").locator(".cb-panel")), KERNEL.clone()
    widget.type("Row 0, column 1", "7")
    kernel[0, 1] = 7
    for stride, padding in [(1, 0), (2, 0), (1, 1), (3, 1), (2, 2)]:
        widget.slide("Stride", stride - 1)
        widget.slide("Padding", padding)
        expected = F.conv2d(IMAGE[None], kernel[None, None], stride=stride, padding=padding)[0]
        assert torch.equal(widget.numbers("output"), expected.flatten())
        assert torch.equal(widget.numbers("matrix").view(-1, 16) @ IMAGE.flatten(), expected.flatten())
        assert torch.equal(widget.numbers("patches").view(-1, 4) @ kernel.flatten(), expected.flatten())

        widget.point("output", 1, 1)
        number = len(expected) + 1
        assert widget.lit("matrix") == widget.lit("patches") == [(number, 0)]
        assert widget.lit("input")[0] == (stride, stride)
        equation = widget.view("window").locator("li.cb-chosen").inner_text()
        assert equation.startswith(f"y{number} =") and equation.replace("−", "-").endswith(f"= {expected[1, 1]:g}")
        widget.point("matrix", 1, 3)
        assert widget.lit("output") == [(0, 1)]


def test_the_spreadsheet_downloads_and_a_second_run_keeps_its_edits(lesson):
    with lesson.page.expect_download() as download:
        lesson.cell("path = Path(").get_by_role("link", name="Download").click()
    with download.value.path().open("rb") as file:
        assert load_workbook(file)["Conv1"]["H10"].value.startswith("=SUMPRODUCT")
    (lesson.folder / "digit-0.xlsx").write_text("my edits")
    lesson.run_all()
    assert (lesson.folder / "digit-0.xlsx").read_text() == "my edits"
