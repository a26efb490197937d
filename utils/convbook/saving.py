"""Keep a model in one safetensors file, which holds numbers and JSON and so cannot run code when it is opened."""

import dataclasses
import hashlib
import itertools
import json
import os
from pathlib import Path
from typing import Any

import safetensors.torch
from safetensors import SafetensorError, safe_open
from torch import Tensor, nn

from convbook.columns import Column
from convbook.predictors import PhotoClassifier, PriceModel, Standardise, Trees

FORMAT_VERSION = 1
MAX_BYTES = 10**9
_KINDS: dict[str, Any] = {"photo classifier": PhotoClassifier, "price model": PriceModel}
_LAYERS: dict[str, Any] = {"linear": nn.Linear, "relu": nn.ReLU, "standardise": Standardise, "trees": Trees}

Model = PhotoClassifier | PriceModel


def save_model(model: Model, path: str | os.PathLike[str], *, keep_both: bool = False) -> Path:
    """Write the model and return its path. A different file of that name is never replaced: that is an error or,
    with `keep_both`, the new model takes the first free name out of NAME-2, NAME-3 and so on."""
    content, path = _to_bytes(model), Path(path).expanduser()
    path.parent.mkdir(parents=True, exist_ok=True)
    for number in itertools.count(1):
        place = path.with_stem(f"{path.stem}-{number}") if number > 1 else path
        try:
            with place.open("xb") as file:
                file.write(content)
            break
        except FileExistsError:
            if place.is_file() and place.stat().st_size == len(content) and place.read_bytes() == content:
                break
            if not keep_both:
                raise FileExistsError(
                    f"{path} exists. Choose another name, delete it, or pass keep_both=True."
                ) from None
    if place != path:
        print(f"{path.name} holds another model and stays as it is. This one is {place.name}.")
    return place


def _to_bytes(model: Model) -> bytes:
    kinds = [name for name, kind in _KINDS.items() if isinstance(model, kind)]
    if not kinds:
        raise TypeError(f"save_model takes a PhotoClassifier or a PriceModel, not a {type(model).__name__}.")
    settings, layers = {}, {}
    tensors: dict[str, Tensor] = {}
    for name, value in ((field.name, getattr(model, field.name)) for field in dataclasses.fields(model)):
        if isinstance(value, nn.Module):
            listed = _flatten(value)
            layers[name] = [_layer_name(layer) for layer in listed]
            state = nn.Sequential(*listed).state_dict(prefix=f"{name}.")
            tensors |= {key: tensor.cpu().contiguous().clone() for key, tensor in state.items()}
        else:
            settings[name] = [dataclasses.asdict(column) for column in value] if name == "columns" else value
    description = {"version": FORMAT_VERSION, "kind": kinds[0], "settings": settings, "layers": layers}
    description["sha256"] = _checksum(description, tensors)
    return safetensors.torch.save(tensors, {"convbook": json.dumps(description)})


def _flatten(module: nn.Module) -> list[nn.Module]:
    if type(module) is nn.Sequential:
        return [layer for child in module for layer in _flatten(child)]
    return [] if type(module) is nn.Dropout else [module]  # Dropout does nothing once training is over.


def _layer_name(layer: nn.Module) -> str:
    for name, kind in _LAYERS.items():
        if type(layer) is kind:
            return name
    allowed = ", ".join(kind.__name__ for kind in _LAYERS.values())
    raise ValueError(f"Cannot save a {type(layer).__name__}. Use an nn.Sequential of Dropout, {allowed}.")


def _checksum(description: dict[str, Any], tensors: dict[str, Tensor]) -> str:
    digest = hashlib.sha256(json.dumps(description, sort_keys=True).encode())
    for name, tensor in sorted(tensors.items()):
        digest.update(f"{name} {tensor.numpy().dtype} {list(tensor.shape)}".encode() + tensor.numpy().tobytes())
    return digest.hexdigest()


def load_model(path: str | os.PathLike[str]) -> Model:
    """A model that `save_model` wrote, ready to `predict`."""
    path = Path(path).expanduser()
    if not path.is_file():
        raise FileNotFoundError(f"There is no file '{path}'.")
    if path.stat().st_size > MAX_BYTES:
        raise ValueError(f"{path.name} is over the limit of {MAX_BYTES // 10**9} GB for a saved model.")
    try:
        with safe_open(path, "pt") as file:
            description = json.loads((file.metadata() or {})["convbook"])
            version = description["version"]
            if version <= FORMAT_VERSION:
                # Copied, since the tensors would otherwise change or vanish with the file.
                return _build(description, {name: file.get_tensor(name).clone() for name in file.keys()})  # noqa: SIM118
    except (SafetensorError, ValueError, LookupError, TypeError, AttributeError) as error:
        raise ValueError(f"{path.name} is damaged, or is not a convbook model. Copy or save it again.") from error
    raise ValueError(f"{path.name} has format {version}, but this convbook reads up to {FORMAT_VERSION}. Upgrade it.")


def _build(description: dict[str, Any], tensors: dict[str, Tensor]) -> Model:
    if description.pop("sha256") != _checksum(description, tensors):
        raise ValueError("The checksum is wrong.")
    settings = description["settings"]
    if "columns" in settings:
        settings["columns"] = [Column(**column) for column in settings["columns"]]
    for part, names in description["layers"].items():
        layers = []
        for number, name in enumerate(names):
            prefix = f"{part}.{number}."
            layers.append(_layer(name, {k.removeprefix(prefix): v for k, v in tensors.items() if k.startswith(prefix)}))
        settings[part] = nn.Sequential(*layers).eval()
    return _KINDS[description["kind"]](**settings)


def _layer(name: str, state: dict[str, Tensor]) -> nn.Module:
    if name == "linear":
        outputs, inputs = state["weight"].shape
        # On "meta", so that no random weights are drawn from the generator that training uses.
        linear = nn.Linear(inputs, outputs, bias="bias" in state, device="meta")
        linear.load_state_dict(state, assign=True)
        return linear
    if name == "relu":
        return nn.ReLU()
    # These two are made from training data, which a file doesn't have.
    layer = _LAYERS[name].__new__(_LAYERS[name])
    nn.Module.__init__(layer)
    for key, tensor in state.items():
        layer.register_buffer(key, tensor)
    return layer
