"""Run each lesson in JupyterLab, then time a control of each of its widgets."""

import time

import numpy as np
from benchmarks.paint import summary, time_moves
from jupyter_lab import Widget, running_lab
from lessons import SOURCES, read_lesson

FRAME_MILLISECONDS = 1000 / 60
# For each lesson: text that finds the widget's cell, and the label of a control or the name of a view to steer.
MOVES = {
    "01": [("KernelReplay(history", "Step")],
    "02": [("FourViews(image", "Stride")],
    "03": [("PoolingExplorer(responses", "Move right by"), ("BearScene(lambda", "scene")],
    "04": [
        ("DropoutExplorer(torch", "Threshold p"),
        ("CnnDesigner()", "Blocks"),
        ("LayerBrowser(learn", "Picture"),
        ("DigitPad(learn", "pad"),
        ("LayerBrowser(nn", "Layer"),
    ],
    "05": [
        ("FeatureExplorer(photos", "Photo"),
        ("AugmentationExplorer(photos", "Strength"),
        ("TimeBudget(\n", "Epochs"),
    ],
    "06": [("LearningCurves(runs", "Training examples")],
    "07": [("CarPricer(cars", "Rust"), ("DesignTrainer(experiment", "Bottleneck width")],
    "08": [("TryPriceModel(load", "age")],
}
# Widgets whose cost is a network's forward pass, with the lesson's own code for that pass.
PASSES = {
    "BearScene(lambda": "bear_maps(last_maps(scenes[:1]))",
    "LayerBrowser(nn": "torch.no_grad()(resnet)(torch.zeros(1, 3, 224, 224))",
}
PEAK_KILOBYTES = "__import__('resource').getrusage(0).ru_maxrss / (1024 if sys.platform == 'darwin' else 1)"


def time_widget(lab, found_by, moved):
    widget = Widget(lab.cell(found_by).locator(".cb-panel"))
    steered = widget.view(moved).locator(".cb-frame[tabindex]")
    times = time_moves(steered if steered.count() else widget.control(moved))
    assert not widget.problem, widget.problem
    comparison = ""
    if code := PASSES.get(found_by):
        timing = f"__import__('timeit').repeat(lambda: {code}, PAUSE, number=1, repeat=30)"
        on_a_thread = f"__import__('concurrent.futures').futures.ThreadPoolExecutor().submit(lambda: {timing}).result()"
        # A widget runs its pass on a second thread and after a pause, which is slower than in a tight loop.
        runs = [timing.replace("PAUSE", "'pass'"), on_a_thread.replace("PAUSE", "'import time; time.sleep(0.065)'")]
        tight, paused = (1000 * np.median(lab.python(run)) for run in runs)
        targets = " and ".join(f"{1.5 * forward + FRAME_MILLISECONDS:.0f}" for forward in (tight, paused))
        comparison = f"forward pass {tight:.0f} ms in a loop, {paused:.0f} ms after a pause; targets {targets} ms"
    return f"{found_by.split('(')[0]}, moving “{moved}”", summary(times), comparison


def measure():
    total = 0
    with running_lab() as lab:
        for source in SOURCES:
            number = source.name[:2]
            lab.open_new(read_lesson(source))
            start = time.perf_counter()
            lab.run_all()
            total += (seconds := time.perf_counter() - start)
            figures = f"{seconds:.0f} s, {lab.python(PEAK_KILOBYTES) * 1024 / 1e9:.2f} GB"
            yield f"Lesson {number}, Run All", figures, f"target {20 if number == '01' else 90} s, 2 GB"
            for found_by, moved in MOVES[number]:
                yield time_widget(lab, found_by, moved)
            lab.close()
    yield "The whole course", f"{total / 60:.1f} min", "target 8 min"
