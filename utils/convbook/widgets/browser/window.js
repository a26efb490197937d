// The window behind one output pixel, with its arithmetic. Pointing, stepping and playing use data already sent.

const STEP_MILLISECONDS = 350;
const short = (value) => (value === undefined ? "…" : String(Number(value.toFixed(3))).replace("-", "−"));

class Window {
  constructor(tell, views) {
    this.views = views;
    const button = (label, onclick) => html("button", { type: "button", onclick }, label);
    this.playButton = button("Play", () => (this.timer ? this.pause() : this.play()));
    this.arithmetic = html("div", { class: "cb-arithmetic" });
    this.readout = html("span", { class: "cb-readout", "aria-live": "polite" });
    this.lines = html("ol", { class: "cb-lines" });
    const buttons = [button("Back", () => this.step(-1)), this.playButton, button("Step", () => this.step(1))];
    this.element = html("div", {}, html("div", { class: "cb-player" }, ...buttons, this.readout), html("div", { class: "cb-working" }, this.arithmetic, this.lines));
  }

  show(spec) {
    this.spec = spec;
    this.rows = unpack(spec.rows, Int32Array);
    this.columns = unpack(spec.columns, Int32Array);
    for (const part of Object.values(this.parts)) part.values ??= part.data && unpack(part.data, Float32Array);
    reuse(this.lines, "li", spec.lines, write);
  }

  // Runs after every view has its new description.
  link() {
    this.target = this.views.get(this.spec.target);
    this.source = this.views.get(this.spec.source);
    this.target.acceptKeys("Arrow keys choose an output; Shift moves ten at a time.");
    this.target.onPoint = (cell) => {
      this.pause();
      this.point(cell);
    };
    const { rows, columns } = this.target.spec;
    for (const name of this.spec.row_views) {
      this.views.get(name).onPoint = ([index]) => this.target.onPoint([Math.floor(index / columns), index % columns]);
    }
    const sameShape = this.shape === `${rows} ${columns}`;
    this.shape = `${rows} ${columns}`;
    this.point(sameShape ? this.at : [rows >> 1, columns >> 1]);
  }

  play() {
    this.playButton.textContent = "Pause";
    this.readout.setAttribute("aria-live", "off");
    this.timer = setInterval(() => this.step(1), STEP_MILLISECONDS);
  }

  pause() {
    this.timer = clearInterval(this.timer);
    this.playButton.textContent = "Play";
    this.readout.setAttribute("aria-live", "polite");
  }

  step(by) {
    const { rows, columns } = this.target.spec;
    const index = (this.at[0] * columns + this.at[1] + by + rows * columns) % (rows * columns);
    this.point([Math.floor(index / columns), index % columns]);
  }

  point([row, column]) {
    const { size, weights, results, row_views } = this.spec;
    const output = this.target.spec;
    [row, column] = this.at = this.target.cursor = [clamp(row, 0, output.rows - 1), clamp(column, 0, output.columns - 1)];
    const index = row * output.columns + column;
    const feeding = (table, position) => [...table.subarray(position * size, (position + 1) * size)];
    const cells = feeding(this.rows, row).flatMap((r) => feeding(this.columns, column).map((c) => [r, c]));
    const value = (label, at) => this.parts[label]?.values?.[at];
    const inputs = cells.map(([r, c]) => value("inputs", r * this.source.spec.columns + c));

    this.target.light([[row, column, 1, 1]]);
    const span = cells.at(-1)[0] - cells[0][0] + 1;
    this.source.light(this.source.fine ? [[...cells[0], span, span]] : cells.map((cell) => [...cell, 1, 1]));
    for (const view of row_views.map((name) => this.views.get(name))) view.light([[index, 0, 1, view.spec.columns]]);
    [...this.lines.children].forEach((line, n) => line.classList.toggle("cb-chosen", n === index));
    const chosen = this.lines.children[index];
    if (chosen) this.lines.scrollTop = chosen.offsetTop - 4 * chosen.offsetHeight;

    const tables = [["window", inputs, value("winners", index)]];
    if (weights) {
      const products = inputs.map((input, n) => (input === undefined ? input : input * weights[n]));
      tables.push(["kernel", weights], ["products", products]);
    }
    this.arithmetic.style.fontSize = size > 5 ? "10px" : size > 3 ? "11px" : "";
    reuse(this.arithmetic, "div", tables, (holder, table, n) => this.table(holder, ["", "×", "="][n], ...table));
    const totals = results.map((label) => `${label} = ${short(value(label, index))}`);
    write(this.readout, `Output row ${row}, column ${column}: ${totals.join(", ")}`);
  }

  table(holder, sign, caption, values, winner) {
    if (!holder.firstChild) holder.append(sign, html("table", { "data-part": caption }, html("caption", {}, caption), html("tbody")));
    const places = [...Array(this.spec.size).keys()];
    reuse(holder.querySelector("tbody"), "tr", places, (row, r) =>
      reuse(row, "td", places, (cell, c) => {
        const n = r * places.length + c;
        write(cell, short(values[n])).classList.toggle("cb-chosen", n === winner);
      }));
  }

  remove() {
    this.pause();
  }
}
