"""Time a control, in the page itself, from its input event to the painted frame that holds Python's answer."""

import random

import numpy as np

_TIMER = """async (control, pauses) => {
    // A message posted from an animation frame arrives once that frame has been painted.
    const painted = () => new Promise(done => requestAnimationFrame(() => {
        const channel = new MessageChannel(); channel.port1.onmessage = done; channel.port2.postMessage(0) }));
    const until = (node, ready) => new Promise(done => {
        const observer = new MutationObserver(() => { if (ready()) { observer.disconnect(); done() } });
        observer.observe(node, {attributes: true, childList: true, subtree: true}) });

    async function movePanel(panel, move) {
        const answered = until(panel, () => panel.getAttribute('aria-busy') == 'false');
        if (!control.type) {
            const key = ['ArrowRight', 'ArrowDown', 'ArrowLeft', 'ArrowUp'][(move >> 3) % 4];
            control.dispatchEvent(new KeyboardEvent('keydown', {key, shiftKey: control.ariaLabel.includes('pen')}));
            return answered;
        }
        if (control.type == 'range') control.value = (Number(control.value) + 1) % (Number(control.max) + 1);
        else if (control.type == 'text') control.value = 1 + move % 7;
        else control.selectedIndex = (control.selectedIndex + 1) % control.length;
        control.dispatchEvent(new Event(control.type == 'range' ? 'input' : 'change'));
        await answered;
    }

    async function moveInteract(box, move) {
        const picture = () => box.querySelector('img'), before = picture().src;
        const answered = until(box, () => picture() && picture().src != before);
        control.dispatchEvent(new KeyboardEvent('keydown', {key: move % 14 < 7 ? 'ArrowRight' : 'ArrowLeft'}));
        await answered;
        await picture().decode();
    }

    const panel = control.closest('.cb-panel'), times = [];
    for (const [move, pause] of pauses.entries()) {
        await new Promise(done => setTimeout(done, pause));
        const start = performance.now();
        await (panel ? movePanel(panel, move) : moveInteract(control.closest('.widget-interact'), move));
        await painted();
        times.push(performance.now() - start);
    }
    return times }"""


def time_moves(control, moves=30, pause=(40, 90)):
    """Milliseconds for each move, after three to warm up. Pauses vary, so that moves land anywhere in a frame."""
    chance = random.Random(0)
    return np.array(control.evaluate(_TIMER, [chance.uniform(*pause) for _ in range(moves + 3)])[3:])


def summary(times):
    return f"{np.median(times):.0f} ms (p95 {np.percentile(times, 95):.0f})"
