"""Drive a real JupyterLab in Chromium, for the browser tests, the benchmarks and the screenshots."""

import contextlib
import json
import os
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import nbformat
import numpy as np
import torch
from playwright.sync_api import expect, sync_playwright

CHROMIUM = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
SETTINGS = {
    "@jupyterlab/apputils-extension:notification": {"fetchNews": "false", "checkForUpdates": False},
    "@jupyterlab/docmanager-extension:plugin": {"autosave": False},
}
PATIENCE = 120_000
expect.set_options(timeout=30_000)
NOTEBOOK = "jupyterapp.shell.currentWidget"


class Widget:
    """One panel on the page. Controls go by their labels, and views by their names in `draw`."""

    def __init__(self, root):
        self.root, self.page = root, root.page
        self.settle()

    def settle(self):
        self.root.scroll_into_view_if_needed()
        expect(self.root).to_have_attribute("aria-busy", "false", timeout=PATIENCE)
        expect(self.root).to_have_attribute("data-complete", "true", timeout=PATIENCE)

    def view(self, name):
        return self.root.locator(f'[data-view="{name}"]')

    def text(self, name):
        return self.view(name).inner_text()

    @property
    def problem(self):
        return self.root.locator(".cb-problem").text_content()

    def control(self, label):
        return self.root.get_by_label(label, exact=True)

    def slide(self, label, position):
        """Move a slider to its stop number `position`, counting from 0."""
        self.control(label).fill(str(position))
        self.settle()

    def choose(self, label, text):
        self.control(label).select_option(label=text)
        self.settle()

    def toggle(self, label):
        self.control(label).click()
        self.settle()

    def type(self, label, text):
        self.control(label).fill(text)
        self.control(label).press("Enter")
        self.settle()

    def click(self, label):
        self.root.get_by_role("button", name=label, exact=True).click()
        self.settle()

    def upload(self, path):
        chooser = self.root.locator("input[type=file]")
        chooser.set_input_files(path)
        expect(chooser).to_have_value("", timeout=PATIENCE)
        self.settle()

    def point(self, name, row, column):
        """Move the mouse over a pixel of a picture."""
        canvas = self.view(name).locator("canvas")
        canvas.scroll_into_view_if_needed()
        area, (rows, columns) = canvas.bounding_box(), canvas.evaluate("c => [c.height, c.width]")
        x, y = area["x"] + (column + 0.5) / columns * area["width"], area["y"] + (row + 0.5) / rows * area["height"]
        self.page.mouse.move(x, y)

    def drag(self, name, *pixels):
        """Press on the first (row, column) of a picture, and move through the rest."""
        self.point(name, *pixels[0])
        self.page.mouse.down()
        for pixel in pixels[1:]:
            self.point(name, *pixel)
        self.page.mouse.up()
        self.settle()

    def press(self, name, *keys):
        for key in keys:
            self.view(name).locator(".cb-frame").press(key)
        self.settle()

    def pixels(self, name, number=0):
        """What a picture's canvas holds, as H x W x 3 bytes."""
        rows, columns, text = (
            self.view(name)
            .locator("canvas")
            .nth(number)
            .evaluate(
                "c => [c.height, c.width, c.getContext('2d').getImageData(0, 0, c.width, c.height).data.join(' ')]"
            )
        )
        return np.array(text.split(), np.uint8).reshape(rows, columns, 4)[..., :3]

    def numbers(self, name):
        """The numbers written on a view's pictures, in reading order."""
        texts = self.view(name).locator(".cb-numbers span").all_inner_texts()
        return torch.tensor([float(text.replace("−", "-")) for text in texts])

    def lit(self, name):
        """The (row, column) at which each lit box of a picture starts."""
        script = """view => { const c = view.querySelector('canvas'); return [...view.querySelectorAll('.cb-lit')].map(
            box => [parseFloat(box.style.top) * c.height / 100, parseFloat(box.style.left) * c.width / 100]) }"""
        return [(round(row), round(column)) for row, column in self.view(name).evaluate(script)]


class Lab:
    def __init__(self, page, folder):
        self.page, self.folder = page, folder

    def open(self, name):
        self.page.evaluate(
            """async name => {
                const panel = await jupyterapp.commands.execute('docmanager:open', {path: name, factory: 'Notebook'});
                await panel.context.ready;
                await panel.sessionContext.ready;
                await panel.sessionContext.session.kernel.info;
            }""",
            name,
        )

    def close(self):
        self.page.evaluate(
            f"async () => {{ const panel = {NOTEBOOK}; await panel.sessionContext.shutdown(); panel.dispose() }}"
        )

    def open_new(self, notebook=None):
        name = f"notebook-{secrets.token_hex(4)}.ipynb"
        if notebook is None:
            notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell()])
            notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
        nbformat.write(notebook, self.folder / name)
        self.open(name)

    @contextlib.contextmanager
    def running(self, notebook):
        """Open a notebook and run it all, then close it again."""
        self.open_new(notebook)
        self.run_all()
        yield self
        self.close()

    def run_all(self):
        self.page.evaluate("jupyterapp.commands.execute('notebook:run-all-cells')")
        cells = self.page.evaluate(f"{NOTEBOOK}.model.toJSON().cells")
        errors = [output for cell in cells for output in cell.get("outputs", []) if output["output_type"] == "error"]
        assert not errors, "\n".join(errors[0]["traceback"])

    def run(self, code):
        """Replace the code of a one-cell notebook, and run it. Earlier variables stay."""
        self.page.evaluate(f"code => {NOTEBOOK}.model.cells.get(0).sharedModel.setSource(code)", code)
        self.run_all()

    def widget(self, code):
        """Run code that ends by showing a widget."""
        self.run(code)
        return Widget(self.page.locator(".cb-panel:visible"))

    def cell(self, containing):
        """Scroll to the first code cell that has this text in it."""
        code = self.page.evaluate(f"[...{NOTEBOOK}.model.cells].map(c => c.type == 'code' ? c.sharedModel.source : '')")
        return self.cell_at(next(index for index, source in enumerate(code) if containing in source))

    def cell_at(self, index):
        self.page.evaluate(f"index => {NOTEBOOK}.content.scrollToItem(index, 'start')", index)
        return self.page.locator(f'.jp-Cell[data-windowed-list-index="{index}"]:visible')

    def python(self, expression):
        """The value of an expression in the notebook's kernel. Tensors and arrays come back as lists."""
        reply = self.page.evaluate(
            f"""async value => (await {NOTEBOOK}.sessionContext.session.kernel.requestExecute(
                {{code: '', silent: true, user_expressions: {{value}}}}).done).content.user_expressions.value""",
            f"__import__('json').dumps(({expression}), default=lambda array: array.tolist()).encode().hex()",
        )
        assert reply["status"] == "ok", "\n".join(reply["traceback"])
        return json.loads(bytes.fromhex(reply["data"]["text/plain"].strip("'")))

    def start_python(self, code):
        """Set the kernel running code, without waiting for it."""
        self.page.evaluate(f"code => {{ {NOTEBOOK}.sessionContext.session.kernel.requestExecute({{code}}) }}", code)


@contextlib.contextmanager
def open_page(address, width=1100, height=1000):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET)
        page = browser.new_page(viewport={"width": width, "height": height})
        page.set_default_timeout(PATIENCE)
        page.goto(address)
        yield page
        browser.close()


@contextlib.contextmanager
def running_lab(width=1100, height=1000, dark=False):
    """A JupyterLab on loopback, with a token and settings of its own, in a temporary folder."""
    with tempfile.TemporaryDirectory() as temporary:
        home, token = Path(temporary), secrets.token_hex(16)
        theme = {"@jupyterlab/apputils-extension:themes": {"theme": f"JupyterLab {'Dark' if dark else 'Light'}"}}
        for plugin, values in (SETTINGS | theme).items():
            path = home / "settings" / f"{plugin.replace(':', '/')}.jupyterlab-settings"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(json.dumps(values))
        (home / "work").mkdir()
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            port = probe.getsockname()[1]
        environment = os.environ | {
            "JUPYTER_TOKEN": token,
            "JUPYTER_RUNTIME_DIR": str(home / "runtime"),
            "JUPYTERLAB_SETTINGS_DIR": str(home / "settings"),
            "JUPYTERLAB_WORKSPACES_DIR": str(home / "workspaces"),
        }
        command = [sys.executable, "-m", "jupyterlab", "--no-browser", "--allow-root", "--expose-app-in-browser"]
        command += [f"--port={port}", "--log-level=ERROR", "--LabApp.extension_manager=readonly"]
        log = (home / "server.log").open("w")
        server = subprocess.Popen(command, cwd=home / "work", env=environment, stderr=log)
        try:
            _wait_for(port, server, home / "server.log")
            with open_page(f"http://127.0.0.1:{port}/lab?token={token}", width, height) as page:
                page.wait_for_function("window.jupyterapp?.restored.then(() => true)")
                page.evaluate("jupyterapp.shell.collapseLeft()")
                yield Lab(page, home / "work")
        finally:
            server.terminate()
            server.wait(30)
            log.close()


def _wait_for(port, server, log):
    for _ in range(600):
        assert server.poll() is None, log.read_text()
        with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return
        time.sleep(0.2)
    raise TimeoutError("JupyterLab did not start")
