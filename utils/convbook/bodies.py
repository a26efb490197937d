"""Pretrained bodies from timm: finding their weights, loading them and freezing them."""

import contextlib
import copy
import itertools
from pathlib import Path
from typing import Any, Self

import torch
from torch import nn
from torch.nn.utils.fusion import fuse_conv_bn_eval

from convbook.folders import cache_folder

DEFAULT_BODY = "resnet18.tv_in1k"
_WEIGHTS = "model.safetensors"


def device() -> torch.device:
    """CUDA or Apple's MPS if there is one, otherwise the CPU."""
    if torch.cuda.is_available():
        return torch.device("cuda")
    return torch.device("mps" if torch.backends.mps.is_available() else "cpu")


def _description(name: str) -> Any:
    """What timm knows about a body: where its weights are and what input it expects."""
    import timm

    if not timm.is_model(name) or ("." in name and name not in timm.list_pretrained()):
        raise ValueError(f"timm has no body called {name!r}. Try {DEFAULT_BODY!r}, or see timm.list_pretrained().")
    return timm.models.get_pretrained_cfg(name)


def weights_file(name: str) -> Path:
    """The file that holds a body's pretrained weights. Uses the network only if it isn't on this computer yet."""
    import huggingface_hub

    supplied = cache_folder() / "weights" / f"{name}.safetensors"
    if supplied.is_file():
        return supplied
    # A full name is also the name of its repository, which saves importing timm when every feature is cached.
    repository = f"timm/{name}"
    if not isinstance(huggingface_hub.try_to_load_from_cache(repository, _WEIGHTS), str):
        repository = _description(name).hf_hub_id
    if not repository:
        raise ValueError(f"timm has no pretrained weights for {name!r}. See timm.list_pretrained().")
    if isinstance(downloaded := huggingface_hub.try_to_load_from_cache(repository, _WEIGHTS), str):
        return Path(downloaded)
    try:
        return Path(huggingface_hub.hf_hub_download(repository, _WEIGHTS))
    except Exception as error:  # Which type depends on the hub's version and on its HTTP library.
        with contextlib.suppress(OSError):
            supplied.parent.mkdir(parents=True, exist_ok=True)
        raise OSError(
            f"The weights of {name} aren't on this computer, and the download failed ({type(error).__name__}). "
            f"Connect to the internet and run this again, or fetch "
            f"https://huggingface.co/{repository}/resolve/main/{_WEIGHTS} elsewhere and save it as {supplied}"
        ) from None


def load_body(
    name: str = DEFAULT_BODY, pretrained: bool = True, *, classifier: bool = False, size: int | None = None
) -> nn.Module:
    """A timm network in eval mode, on the CPU, that turns normalised photos into one pooled vector each.

    `classifier=True` keeps its ImageNet head. `size` matters only to bodies built for one size, such as a ViT.
    """
    import timm
    from safetensors import SafetensorError

    options: dict[str, Any] = {"img_size": size} if _description(name).fixed_input_size and size else {}
    if pretrained:
        file = weights_file(name)
        options["pretrained_cfg_overlay"] = {"file": str(file), "custom_load": False}
        try:
            # Building a network draws random numbers. What is seeded must not depend on whether features were cached.
            with torch.random.fork_rng(devices=[]):
                body = timm.create_model(name, pretrained=True, **options)
        except (SafetensorError, RuntimeError) as error:
            advice = f"Delete {file.resolve()} and run this again."
            raise OSError(f"The weights of {name} are damaged or belong to another body. {advice}") from error
    else:
        body = timm.create_model(name, **options)
    if not classifier:
        # Not num_classes=0 above: timm would then leave random, without a word, any weights that the file lacks.
        body.reset_classifier(0)  # type: ignore[operator]
    return body.eval()


def normaliser(body: nn.Module) -> nn.Module:
    """A layer that shifts and scales pixels in 0..1 as they were when this body was trained."""
    from timm.data import resolve_model_data_config
    from torchvision.transforms import Normalize

    expected = resolve_model_data_config(body)
    return Normalize(expected["mean"], expected["std"])


class FrozenBody(nn.Module):
    """A fast copy of a body that no training can change. It takes square photos of side `size`, with pixels in 0..1."""

    def __init__(self, body: str | nn.Module = DEFAULT_BODY, size: int = 160) -> None:
        super().__init__()
        body = body.body if isinstance(body, FrozenBody) else body  # Or it would normalise twice.
        self.body: nn.Module = load_body(body, size=size) if isinstance(body, str) else copy.deepcopy(body).cpu()
        self.normalise = normaliser(self.body)
        self.eval().requires_grad_(False)
        probe = torch.rand(1, 3, size, size, generator=torch.Generator().manual_seed(0))
        self.width = self._fold_batch_norms(probe).shape[1]
        self.to(device(), memory_format=torch.channels_last)  # type: ignore[call-overload]

    def train(self, mode: bool = True) -> Self:
        """Stay in eval mode, where BatchNorm keeps its statistics and dropout is off."""
        return super().train(False)

    @torch.no_grad()
    def forward(self, photos: torch.Tensor) -> torch.Tensor:
        return self.body(self.normalise(photos).contiguous(memory_format=torch.channels_last))

    def _fold_batch_norms(self, probe: torch.Tensor) -> torch.Tensor:
        """Merge each BatchNorm into the convolution listed before it, and return the body's output for the probe."""
        expected = self(probe)
        originals: dict[str, nn.Module] = {}
        for (conv_name, conv), (norm_name, norm) in itertools.pairwise(list(self.body.named_modules())):
            if isinstance(conv, nn.Conv2d) and isinstance(norm, nn.BatchNorm2d):
                if conv.out_channels != norm.num_features or not norm.track_running_stats:
                    continue
                originals |= {conv_name: conv, norm_name: norm}
                self.body.set_submodule(conv_name, fuse_conv_bn_eval(conv, norm))
                # Some of timm's BatchNorm layers hold the activation too.
                self.body.set_submodule(norm_name, nn.Sequential(*norm.children()))
        # Layers need not run in the order they are listed, so keep the merge only if it changed nothing.
        if originals and not (self(probe) - expected).norm() <= 1e-4 * expected.norm():
            for name, layer in originals.items():
                self.body.set_submodule(name, layer)
        self.eval()
        return expected
