"""The filter explorer beside the usual way: `interact` redrawing a three-panel matplotlib figure."""

import numpy as np
from benchmarks.paint import summary, time_moves
from jupyter_lab import running_lab

SET_UP = """
import matplotlib.pyplot as plt, torch, torch.nn.functional as F
from ipywidgets import interact
from convbook import load_image, to_tensor
from convbook.datasets import load_digits
from convbook.widgets.explorer import KernelExplorer
from convbook.widgets.kernels import preset_kernels
"""
INTERACT = """
image, kernel = {image}, preset_kernels({size})["vertical edges"].clone()
@interact(weight=(0, 7))
def redraw(weight=0):
    kernel[0, 0] = weight
    result = F.conv2d(image[None, None], kernel[None, None])[0, 0]
    figure, axes = plt.subplots(1, 3, figsize=(10, 3.5))
    for panel, values, colours in zip(axes, [image, kernel, result], ["gray", "RdBu_r", "RdBu_r"]):
        panel.imshow(values, cmap=colours)
    plt.show()
"""
PHOTO = 'to_tensor(load_image("camera").convert("L"))[0]'
CASES = {
    "512 px photo, 3 x 3": (PHOTO, 3),
    "512 px photo, 7 x 7": (PHOTO, 7),
    "28 px digit, 3 x 3": ("load_digits()[0][0, 0]", 3),
    "12 MP photo (which it shrinks), 3 x 3": (
        'to_tensor(load_image("coffee").resize((4000, 3000)).convert("L"))[0]',
        3,
    ),
}


def measure():
    with running_lab() as lab:
        lab.open_new()
        lab.run(SET_UP)
        for name, (image, size) in CASES.items():
            lab.run(INTERACT.format(image=image, size=size))
            lab.page.locator(".widget-interact img").wait_for()
            usual = time_moves(lab.page.locator(".noUi-handle"), 10 if "12 MP" in name else 40)
            ours = time_moves(lab.widget("KernelExplorer(image, kernel)").control("Row 0, column 0"), 80)
            ratio = np.median(usual) / np.median(ours)
            yield f"Explorer, {name}", summary(ours), f"{ratio:.1f}x `interact` at {summary(usual)}; target 8x"
        yield memory_after_moves(lab)


def memory_after_moves(lab):
    control = lab.widget("KernelExplorer()").control("Row 0, column 0")
    browser = lab.page.context.new_cdp_session(lab.page)

    def megabytes_after(moves):
        time_moves(control, moves, pause=(0, 0))
        lab.page.wait_for_timeout(1000)
        browser.send("HeapProfiler.collectGarbage")
        kernel = lab.python("__import__('psutil').Process().memory_info().rss")
        return np.array([kernel, browser.send("Runtime.getHeapUsage")["usedSize"]]) / 1e6

    before = megabytes_after(1000)
    kernel, page = megabytes_after(1000) - before
    return (
        "Explorer, memory after 1,000 more moves",
        f"kernel {kernel:+.1f} MB, page {page:+.1f} MB",
        "target no growth",
    )
