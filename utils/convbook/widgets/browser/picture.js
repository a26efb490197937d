// Pixels on a canvas, with outlines on top. It can be pointed at, picked from or drawn on, by mouse or keyboard.

class Picture {
  constructor(tell) {
    this.tell = tell;
    this.canvas = html("canvas", { role: "img" });
    this.numbers = html("div", { class: "cb-numbers", "aria-hidden": "true" });
    this.boxes = html("div");
    this.rings = html("div");
    this.lit = html("div");
    this.frame = html("div", { class: "cb-frame" }, this.canvas, this.numbers, this.boxes, this.rings, this.lit);
    this.caption = html("figcaption");
    this.legend = html("div", { class: "cb-legend" });
    this.element = html("figure", {}, this.caption, this.frame, this.legend);
    this.cursor = [0, 0];
    this.frame.addEventListener("pointerdown", (event) => this.pointer(event, true));
    this.frame.addEventListener("pointermove", (event) => this.pointer(event, false));
    this.frame.addEventListener("keydown", (event) => this.key(event));
  }

  show(spec) {
    this.spec = spec;
    const { rows, columns } = spec;
    const sharp = this.parts.pixels?.data;
    this.paint(sharp ?? spec.pixels, sharp ? [rows, columns] : spec.sent_shape, spec.palette);
    this.canvas.style.aspectRatio = `${columns} / ${rows}`;
    write(this.caption, spec.caption);
    this.canvas.setAttribute("aria-label", spec.caption);
    this.canvas.style.imageRendering = columns < spec.width / 2 ? "pixelated" : "auto";
    this.fine = columns > spec.width / 8; // pixels too small to outline one by one
    this.frame.classList.toggle("cb-fine", this.fine);
    this.frame.style.maxWidth = `${(440 * columns) / rows}px`;
    const digits = Math.max(2.6, ...spec.numbers.map(([text]) => text.length));
    this.numbers.style.cssText = `grid-template: repeat(${rows}, 1fr) / repeat(${columns}, 1fr); font-size: min(14px, ${145 / columns / digits}cqw)`;
    reuse(this.numbers, "span", spec.numbers, (span, [text, ink]) => (write(span, text).style.color = ink));
    reuse(this.boxes, "div", spec.boxes, (node, box) => this.outline(node, box, "cb-box"));
    reuse(this.rings, "div", spec.rings, (node, cell) => this.outline(node, [...cell, 1, 1], "cb-ring"));
    reuse(this.legend, "span", spec.legend ?? [], (span, part, n) => (n === 1 ? (span.style.background = part) : write(span, part)));
    const [row, column] = spec.cursor ?? this.cursor;
    this.cursor = [clamp(row, 0, rows - 1), clamp(column, 0, columns - 1)];
    if (spec.action) this.acceptKeys(spec.action === "draw" ? "Arrow keys move the pen; hold Shift to draw." : "Arrow keys move the choice.");
  }

  paint(pixels, [rows, columns], palette) {
    if (this.canvas.width !== columns || this.canvas.height !== rows) Object.assign(this.canvas, { width: columns, height: rows });
    const bytes = unpack(pixels);
    const colours = palette && unpack(palette, Uint32Array);
    const rgba = new Uint32Array(rows * columns);
    if (colours) for (let i = 0; i < rgba.length; i++) rgba[i] = colours[bytes[i]];
    else for (let i = 0; i < rgba.length; i++) rgba[i] = 0xff000000 | (bytes[3 * i + 2] << 16) | (bytes[3 * i + 1] << 8) | bytes[3 * i];
    this.canvas.getContext("2d").putImageData(new ImageData(new Uint8ClampedArray(rgba.buffer), columns, rows), 0, 0);
  }

  acceptKeys(help) {
    fill(this.frame, { tabindex: 0, role: "application", "aria-label": `${this.spec.caption}. ${help}` }, []);
  }

  outline(node, [top, left, height, width], kind) {
    const { rows, columns } = this.spec;
    node.className = kind;
    Object.assign(node.style, { top: percent(top / rows), left: percent(left / columns), height: percent(height / rows), width: percent(width / columns) });
  }

  light(boxes) {
    reuse(this.lit, "div", boxes, (node, box) => this.outline(node, box, "cb-lit"));
  }

  pointer(event, pressed) {
    const { action, rows, columns } = this.spec;
    const area = this.canvas.getBoundingClientRect();
    const cell = [
      clamp(Math.floor(((event.clientY - area.top) / area.height) * rows), 0, rows - 1),
      clamp(Math.floor(((event.clientX - area.left) / area.width) * columns), 0, columns - 1),
    ];
    if (pressed && action) this.frame.setPointerCapture(event.pointerId);
    if (this.frame.hasPointerCapture(event.pointerId)) this.act(pressed ? cell : this.cursor, cell);
    this.onPoint?.(cell);
  }

  key(event) {
    const { action, rows, columns } = this.spec;
    const move = ARROWS[event.key] ?? (event.key === " " ? [0, 0] : null);
    if (!move) return;
    event.preventDefault();
    const step = this.spec.step * (event.shiftKey && action !== "draw" ? 10 : 1);
    const cell = [clamp(this.cursor[0] + move[0] * step, 0, rows - 1), clamp(this.cursor[1] + move[1] * step, 0, columns - 1)];
    if (action === "pick" || (action === "draw" && (event.shiftKey || event.key === " "))) this.act(this.cursor, cell);
    this.cursor = cell;
    if (action === "draw") this.light([[...cell, 1, 1]]);
    else this.onPoint?.(cell);
  }

  act(from, to) {
    this.cursor = to;
    if (this.spec.action === "draw") this.tell([from, to], { keep: true });
    else this.tell(to);
  }
}

class Gallery {
  constructor(tell) {
    this.tell = tell;
    this.pictures = [];
    this.caption = html("figcaption");
    this.shelf = html("div", { class: "cb-gallery" });
    this.element = html("figure", {}, this.caption, this.shelf);
  }

  show(spec) {
    write(this.caption, spec.caption);
    this.shelf.style.gridTemplateColumns = `repeat(${spec.columns}, minmax(0, 1fr))`;
    this.pictures = spec.pictures.map((_, index) => this.pictures[index] ?? new Picture());
    this.pictures.forEach((picture, index) => Object.assign(picture, { parts: spec.pictures[index].parts }).show(spec.pictures[index]));
    arrange(this.shelf, this.pictures.map((picture) => picture.element));
  }
}
