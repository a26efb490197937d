from types import SimpleNamespace
from unittest import mock

from convbook import progress as module


def lines_shown(monkeypatch, seconds):
    monkeypatch.setattr(module, "get_ipython", lambda: SimpleNamespace(kernel=object()))
    monkeypatch.setattr(module, "display", display := mock.Mock())
    with mock.patch("tqdm.std.time", return_value=0) as clock, module.progress("Features", 10) as bar:
        clock.return_value = seconds
        bar.update(5)
    return [call.args[0]["text/plain"] for call in display.call_args_list + display.return_value.update.call_args_list]


def test_slow_work_shows_a_line_and_then_clears_it(monkeypatch, capsys):
    lines = lines_shown(monkeypatch, 5)
    assert lines[0].startswith("Features:  50%") and lines[-1] == ""
    assert tuple(capsys.readouterr()) == ("", "")


def test_quick_work_shows_nothing(monkeypatch):
    assert lines_shown(monkeypatch, 0.5) == []
