"""The controls of a panel. Each is tied to the panel's attribute or method of the same name."""

import base64
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

from convbook.images import load_image

UPLOAD_LIMIT_BYTES = 100_000_000


@dataclass
class Control:
    """Give `value` and `on_change` where the control has no attribute of its own, as in a form built from data."""

    label: str
    _: KW_ONLY
    value: Any = None
    on_change: Callable[[Any], object] | None = None

    def current(self, panel: object, name: str) -> Any:
        return self.value if self.on_change else getattr(panel, name)

    def describe(self, panel: object, name: str) -> dict[str, Any]:
        return {"value": self.current(panel, name)}

    def receive(self, panel: Any, name: str, value: Any) -> None:
        if self.on_change:
            self.on_change(value)
        else:
            setattr(panel, name, value)


class Toggle(Control):
    """A tick box."""


class Field(Control):
    """A line of text, sent on Enter or on leaving it."""


@dataclass
class Choice(Control):
    """A drop-down list of strings or numbers, each shown through the format string `text`."""

    options: Sequence[Any] = ()
    text: str = "{}"

    def offered(self, current: Any) -> list[Any]:
        # Python may have set a value that the list lacks; the control must still tell the truth.
        return list(self.options) if current in self.options else [*self.options, current]

    def describe(self, panel: object, name: str) -> dict[str, Any]:
        value = self.current(panel, name)
        options = self.offered(value)
        return {"value": value, "options": options, "texts": [self.text.format(option) for option in options]}


@dataclass
class Slider(Choice):
    """A slider, `width` pixels long, that stops at each of the numbers in `options`."""

    width: int = 104

    def describe(self, panel: object, name: str) -> dict[str, Any]:
        return super().describe(panel, name) | {"width": self.width}

    def offered(self, current: Any) -> list[Any]:
        return sorted(super().offered(current))


class Button(Control):
    """Calls the panel's method."""

    def describe(self, panel: object, name: str) -> dict[str, Any]:
        return {}

    def receive(self, panel: Any, name: str, value: Any) -> None:
        getattr(panel, name)()


class Upload(Control):
    """Calls the panel's method with the chosen photo, as `load_image` reads it.

    The file travels in small pieces: one large message would be dropped, and a browser cannot itself shrink HEIC.
    """

    def describe(self, panel: object, name: str) -> dict[str, Any]:
        return {"limit": UPLOAD_LIMIT_BYTES}

    def receive(self, panel: Any, name: str, value: Any) -> None:
        if value["size"] > UPLOAD_LIMIT_BYTES:
            raise ValueError(f"{value['name']} is over the upload limit of {UPLOAD_LIMIT_BYTES // 10**6} MB.")
        panel.upload_so_far[value["start"] :] = base64.b64decode(value["data"])
        if len(panel.upload_so_far) == value["size"]:
            content = bytes(panel.upload_so_far)
            panel.upload_so_far.clear()
            try:
                photo = load_image(content, at_least=512)
            except ValueError as error:
                raise ValueError(f"{value['name']}: {error}") from error
            getattr(panel, name)(photo)
