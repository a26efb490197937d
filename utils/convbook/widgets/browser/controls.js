// Each control builds its element from Python's description, and returns how to show a newer description.

const UPLOAD_PIECE_BYTES = 384_000; // Colab drops messages near 1 MB

const labelled = (label, ...inputs) => html("label", { class: "cb-control" }, html("span", {}, label), ...inputs);

function readAsBase64(blob) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result.split(",")[1] ?? "");
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(blob);
  });
}

const CONTROLS = {
  Slider(spec, tell) {
    const readout = html("output");
    const input = html("input", { type: "range", min: 0, "aria-label": spec.label, style: `width: min(${spec.width}px, 45vw)` });
    const showReadout = () => {
      write(readout, spec.texts[input.value]);
      input.setAttribute("aria-valuetext", readout.textContent);
    };
    input.addEventListener("input", () => {
      showReadout();
      tell(spec.options[input.value]);
    });
    const show = (next) => {
      spec = next;
      input.max = spec.options.length - 1;
      input.value = spec.options.indexOf(spec.value);
      showReadout();
    };
    return { element: labelled(spec.label, html("span", { class: "cb-slider" }, input, readout)), show };
  },

  Choice(spec, tell) {
    const select = html("select", { "aria-label": spec.label, onchange: () => tell(spec.options[select.selectedIndex]) });
    const show = (next) => {
      if (!select.length || JSON.stringify(next.texts) !== JSON.stringify(spec.texts)) {
        select.replaceChildren(...next.texts.map((text) => html("option", {}, text)));
      }
      spec = next;
      select.selectedIndex = spec.options.indexOf(spec.value);
    };
    return { element: labelled(spec.label, select), show };
  },

  Toggle(spec, tell) {
    const input = html("input", { type: "checkbox", onchange: () => tell(input.checked) });
    return { element: html("label", { class: "cb-toggle" }, input, spec.label), show: (next) => (input.checked = next.value) };
  },

  Field(spec, tell) {
    const input = html("input", { type: "text", onchange: () => tell(input.value) });
    const show = (next) => {
      if (document.activeElement !== input) input.value = next.value;
    };
    return { element: labelled(spec.label, input), show };
  },

  Button(spec, tell) {
    const element = html("button", { type: "button", onclick: () => tell(null, { keep: true }) });
    return { element, show: (next) => write(element, next.label) };
  },

  Upload(spec, tell) {
    const input = html("input", { type: "file", hidden: "" });
    input.addEventListener("change", async () => {
      const [file] = input.files;
      if (!file) return;
      // An oversized file sends one piece only: enough for Python to refuse it.
      const end = file.size > spec.limit ? 1 : Math.max(file.size, 1);
      for (let start = 0; start < end; start += UPLOAD_PIECE_BYTES) {
        const data = await readAsBase64(file.slice(start, start + UPLOAD_PIECE_BYTES));
        tell({ name: file.name, size: file.size, start, data }, { keep: true });
      }
      input.value = "";
    });
    return { element: html("span", {}, html("button", { type: "button", onclick: () => input.click() }, spec.label), input), show() {} };
  },
};
