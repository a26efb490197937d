// Text, tables, bars and charts. Python sends positions as fractions of the plotting area.

class Text {
  element = html("div", { "aria-live": "polite" });

  show({ text, code }) {
    this.element.className = code ? "cb-code" : "cb-text";
    this.element.textContent = text;
  }
}

class Table {
  element = html("div", { class: "cb-table" });

  show({ caption, header, rows, chosen }) {
    const line = (tag, cells, lit) => html("tr", { class: lit ? "cb-chosen" : null }, ...cells.map((cell) => html(tag, {}, cell)));
    const body = rows.map((cells, index) => line("td", cells, index === chosen));
    this.element.replaceChildren(html("table", {}, html("caption", {}, caption), line("th", header), ...body));
  }
}

class Bars {
  element = html("figure");

  show({ caption, bars }) {
    const cells = bars.flatMap(([label, fraction, text, colour]) => [
      html("span", {}, label),
      html("span", { class: "cb-track" }, html("i", { style: `width: ${percent(fraction)}; background: ${colour}` })),
      html("span", {}, text),
    ]);
    this.element.replaceChildren(html("figcaption", {}, caption), html("div", { class: "cb-bars" }, ...cells));
  }
}

class Chart {
  constructor(tell) {
    this.tell = tell;
    this.caption = html("figcaption");
    this.plot = svg("svg", { role: "img" });
    this.legend = html("div", { class: "cb-key" });
    this.element = html("figure", {}, this.caption, this.plot, this.legend);
  }

  show(spec) {
    const [left, top, right, bottom] = [68, 8, spec.width - 16, spec.height - 40];
    const x = (fraction) => left + fraction * (right - left);
    const y = (fraction) => bottom - fraction * (bottom - top);
    const path = (points) => points.map(([across, up]) => `${x(across)},${y(up)}`).join(" ");
    const label = (text, attributes) => svg("text", { "text-anchor": "middle", ...attributes }, text);
    const rule = (ends, kind) => svg("polyline", { class: kind, points: path(ends) });
    const marks = spec.series.flatMap((series, number) => [
      svg("polygon", { points: path(series.band), fill: series.colour, opacity: 0.2 }),
      series.line ? svg("polyline", { points: path(series.points), stroke: series.colour, "stroke-width": 2, "stroke-dasharray": series.dashes }) : "",
      ...(series.line && series.points.length > 12 ? [] : series.points).map(([across, up], index) =>
        svg("path", {
          d: series.marker,
          transform: `translate(${x(across)} ${y(up)})`,
          fill: series.colour,
          class: spec.pickable ? "cb-pickable" : null,
          onclick: () => spec.pickable && this.tell([number, index]),
        })),
    ]);
    fill(this.plot, { viewBox: `0 0 ${spec.width} ${spec.height}`, "aria-label": `${spec.caption}: ${spec.y_label} against ${spec.x_label}` }, []);
    this.plot.replaceChildren(
      ...spec.x_ticks.flatMap(([at, text]) => [rule([[at, 0], [at, 1]], "cb-rule"), label(text, { x: x(at), y: bottom + 15 })]),
      ...spec.y_ticks.flatMap(([at, text]) => [rule([[0, at], [1, at]], "cb-rule"), label(text, { x: left - 5, y: y(at) + 4, "text-anchor": "end" })]),
      label(spec.x_label, { x: x(0.5), y: spec.height - 6 }),
      label(spec.y_label, { transform: `translate(11 ${y(0.5)}) rotate(-90)` }),
      ...marks,
      spec.mark_x === null ? "" : rule([[spec.mark_x, 0], [spec.mark_x, 1]], "cb-mark"),
      ...spec.rings.map(([across, up], n) => svg("circle", { cx: x(across), cy: y(up), r: n ? 8 : 14, class: "cb-mark" })),
    );
    this.caption.textContent = spec.caption;
    this.legend.replaceChildren(...spec.series.filter((series) => series.label).map((series) =>
      html("span", {}, svg("svg", { viewBox: "-14 -6 28 12" },
        series.line ? svg("polyline", { points: "-14,0 14,0", stroke: series.colour, "stroke-width": 2, "stroke-dasharray": series.dashes }) : "",
        svg("path", { d: series.marker, fill: series.colour })), series.label)));
  }
}
