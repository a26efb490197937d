// A grid of numbers that can be typed, stepped with the up and down keys, or dragged up and down.

const DRAG_PIXELS_PER_STEP = 6;

class Grid {
  constructor(tell) {
    this.tell = tell;
    this.inputs = [];
    this.caption = html("figcaption");
    this.cells = html("div", { class: "cb-grid", role: "group" });
    this.element = html("figure", {}, this.caption, this.cells);
  }

  show(spec) {
    if (this.inputs.length !== spec.cells.length || this.spec.columns !== spec.columns) {
      this.inputs = spec.cells.map((_, index) => this.input(Math.floor(index / spec.columns), index % spec.columns));
      this.cells.style.cssText = `grid-template-columns: repeat(${spec.columns}, 1fr); font-size: min(14px, ${30 / spec.columns}cqw)`;
      this.cells.replaceChildren(...this.inputs);
    }
    this.spec = spec;
    write(this.caption, spec.caption);
    this.cells.setAttribute("aria-label", spec.caption);
    spec.cells.forEach(([text, color, background], index) => {
      const input = this.inputs[index];
      Object.assign(input.style, { color, background });
      if (input !== this.editing) input.value = text;
    });
  }

  input(row, column) {
    const input = html("input", { type: "text", inputmode: "decimal", "aria-label": `Row ${row}, column ${column}` });
    const send = () => this.tell([row, column, input.value], { key: `${row},${column}` });
    const nudge = (from, steps) => {
      this.editing = input;
      input.value = Number((from + steps * this.spec.step).toFixed(3));
      send();
    };
    const current = () => Number(input.value) || 0;
    let drag = null;
    return fill(input, {
      onfocus: () => input.select(),
      oninput: () => {
        this.editing = input;
        if (/\d$/.test(input.value)) send(); // "-" and "0." are numbers still being typed
      },
      onchange: send,
      onblur: () => (this.editing = null),
      onkeydown: (event) => {
        if (event.key !== "ArrowUp" && event.key !== "ArrowDown") return;
        event.preventDefault();
        nudge(current(), event.key === "ArrowUp" ? 1 : -1);
      },
      ondragstart: (event) => event.preventDefault(),
      onpointerdown: (event) => {
        drag = { y: event.clientY, from: current(), steps: 0 };
        input.setPointerCapture(event.pointerId);
      },
      onpointermove: (event) => {
        if (!input.hasPointerCapture(event.pointerId)) return;
        const steps = Math.trunc((drag.y - event.clientY) / DRAG_PIXELS_PER_STEP);
        if (steps !== drag.steps) nudge(drag.from, (drag.steps = steps));
      },
    }, []);
  }
}
