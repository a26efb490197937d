"""The base of every widget: Python computes a scene of views, and the browser draws it."""

import threading
from pathlib import Path
from typing import Any

import anywidget
import traitlets

from convbook.plots import picture_bundle
from convbook.widgets.controls import Control
from convbook.widgets.still import draw_still
from convbook.widgets.views import View

_BROWSER = Path(__file__).parent / "browser"
_SCRIPTS = ["helpers", "controls", "picture", "grid", "window", "readouts", "panel"]


class Panel(anywidget.AnyWidget):
    """Subclasses declare their settings as traits, and write `controls` and `draw`.

    Changing a setting, from the browser or from Python, redraws the panel. A subclass prepares its data first and
    calls `super().__init__(**settings)` last, since that draws the first scene.
    """

    _esm = "\n".join((_BROWSER / f"{name}.js").read_text(encoding="utf-8") for name in _SCRIPTS)
    _css = (_BROWSER / "panel.css").read_text(encoding="utf-8")
    _first_scene = traitlets.Dict().tag(sync=True)
    # ipywidgets 7 would display through this and leave out the still picture.
    _ipython_display_ = None

    title = ""
    """Names the widget for screen readers, and is the alternative text of its still picture."""

    def __init__(self, **settings: Any) -> None:
        self.views: dict[str, View] = {}
        self.problem = ""
        self.upload_so_far = bytearray()
        self._sent: dict[str, dict[str, Any]] = {}
        self._version = 0
        self._stale = False
        self._handling = False
        # JupyterLab runs callbacks on another thread than cells.
        self._lock = threading.RLock()
        own_settings = sorted(set(self.trait_names()) - set(Panel.class_trait_names()))
        for name, value in settings.items():
            if name not in own_settings:
                raise TypeError(f"{type(self).__name__} has no setting {name!r}. It has: {', '.join(own_settings)}.")
            setattr(self, name, value)
        self._redraw()
        super().__init__(_first_scene=self._scene(whole=True))
        self.observe(self._setting_changed, names=own_settings)
        self.on_msg(self._answer)

    def controls(self) -> dict[str, Control]:
        """The controls, each under the name of the setting that it changes or the method that it calls."""
        return {}

    def draw(self) -> dict[str, View]:
        """The views for the current settings, in reading order. An exception is shown inside the widget."""
        raise NotImplementedError

    def refresh(self) -> None:
        """Redraw now. A long callback can call this to show its progress."""
        with self._lock:
            self._redraw()
            self.send({"scene": self._scene()})

    def _setting_changed(self, change: object) -> None:
        with self._lock:
            if not self._handling:
                self.refresh()

    def _redraw(self) -> None:
        self._version += 1
        try:
            self.views, self.problem, self._stale = self.draw(), "", False
        except Exception as error:
            self.problem, self._stale = _cause(error), True

    def _scene(self, whole: bool = False) -> dict[str, Any]:
        """Everything, or only the views that changed since the last scene."""
        views = {name: view.message for name, view in self.views.items()}
        if whole:
            changed = {name: message | {"parts": self.views[name].parts()} for name, message in views.items()}
        else:
            changed = {name: message for name, message in views.items() if message != self._sent.get(name)}
        self._sent = views
        return {
            "base": None if whole else self._version - 1,
            "version": self._version,
            "title": self.title,
            "problem": self.problem,
            "stale": self._stale,
            "order": list(views),
            "views": changed,
            "controls": [
                {"name": name, "kind": type(control).__name__, "label": control.label, **control.describe(self, name)}
                for name, control in self.controls().items()
            ],
        }

    def _answer(self, _widget: object, request: dict[str, Any], _buffers: object) -> None:
        with self._lock:
            reply: dict[str, Any] = {"answers": request["id"]}
            try:
                if "events" in request:
                    self._handle(request["events"])
                    reply["scene"] = self._scene()
                elif "lacks" in request:
                    lacks = request["lacks"]
                    reply["parts"] = {
                        name: view.parts(lacks[name]) for name, view in self.views.items() if name in lacks
                    }
                elif request["have"] != self._version:
                    reply["scene"] = self._scene(whole=True)
            finally:
                # The browser sends nothing more until it is answered.
                self.send(reply)

    def _handle(self, events: list[dict[str, Any]]) -> None:
        refusal = ""
        self._handling = True
        try:
            for event in events:
                name, value = event["name"], event["value"]
                try:
                    if event["group"] == "view" and name in self.views:
                        self.views[name].receive(value)
                    elif control := self.controls().get(name):
                        control.receive(self, name, value)
                except Exception as error:
                    refusal = _cause(error)
            self._redraw()
        finally:
            self._handling = False
        self.problem = refusal or self.problem

    def _repr_mimebundle_(self, **kwargs: Any) -> tuple[dict[str, Any], dict[str, Any]]:
        """The live widget, with a still picture for viewers that have no kernel."""
        live, live_metadata = super()._repr_mimebundle_(**kwargs) or ({}, {})
        with self._lock:
            still, metadata = picture_bundle(draw_still(self.views, self.problem), f"Still of a widget. {self.title}")
        return live | still, live_metadata | metadata


def _cause(error: Exception) -> str:
    return str(error) if isinstance(error, ValueError | traitlets.TraitError) else f"{type(error).__name__}: {error}"
