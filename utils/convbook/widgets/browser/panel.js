// Lays out the controls and views, and talks to panel.py. One request is in flight at a time, and a newer value
// replaces a waiting one, so a drag computes only its newest value and always ends on its last.

const VIEWS = { Picture, Gallery, Grid, Window, Text, Table, Bars, Chart };
const FULL_WIDTH = 760;
const REST_MILLISECONDS = 150;

function render({ model, el }) {
  const controlBar = html("div", { class: "cb-controls" });
  const problem = html("div", { class: "cb-problem", role: "alert" });
  const stage = html("div", { class: "cb-stage" });
  const waitNote = html("div", { class: "cb-wait" }, "Waiting for Python: a cell may be running, or this cell needs running again.");
  const root = html("div", { class: "cb-panel", role: "group" }, controlBar, problem, stage, waitNote);
  // JupyterLab would take a key for a command: an arrow changes cell, and "dd" deletes one. It gets only run and save.
  root.addEventListener("keydown", (event) => {
    const command = event.ctrlKey || event.metaKey;
    if (!(event.key === "Enter" && (command || event.shiftKey)) && !(event.key === "s" && command)) event.stopPropagation();
  });
  el.append(root);

  const controls = new Map();
  const views = new Map();
  const waiting = new Map();
  let version, inFlight, restTimer;

  function ask(request) {
    inFlight = Math.random().toString(36);
    model.send({ ...request, id: inFlight });
  }

  function sendWaiting() {
    if (inFlight || !waiting.size) return;
    const events = [];
    for (const [key, event] of waiting) {
      waiting.delete(key);
      events.push(event);
      if (event.value?.data) break; // one piece of an upload to a message
    }
    ask({ events });
  }

  const teller = (group, name) => (value, { keep = false, key = "" } = {}) => {
    const slot = keep ? Symbol() : `${group}/${name}/${key}`;
    waiting.delete(slot);
    waiting.set(slot, { group, name, value });
    root.setAttribute("aria-busy", "true");
    clearTimeout(restTimer);
    sendWaiting();
  };

  // Heavy parts follow once the controls are at rest, so that they never slow a drag.
  function lacking() {
    const labels = (view) => Object.keys(view.parts).filter((label) => !view.parts[label].data);
    return [...views].map(([name, view]) => [name, labels(view)]).filter(([, labels]) => labels.length);
  }

  function keepParts(view, parts) {
    const known = view.parts ?? {};
    const best = (label, part) => (known[label]?.id === part.id && known[label].data ? known[label] : part);
    view.parts = Object.fromEntries(Object.entries(parts).map(([label, part]) => [label, best(label, part)]));
  }

  function showParts(name, parts) {
    const view = views.get(name);
    if (!view) return;
    keepParts(view, parts);
    view.show(view.spec);
    view.link?.();
  }

  function rest() {
    root.dataset.complete = !lacking().length;
    clearTimeout(restTimer);
    if (lacking().length) restTimer = setTimeout(() => inFlight || ask({ lacks: Object.fromEntries(lacking()) }), REST_MILLISECONDS);
  }

  function showControls(specs) {
    arrange(controlBar, specs.map((spec) => {
      const key = `${spec.kind}/${spec.name}/${spec.kind === "Button" ? "" : spec.label}`;
      const isNew = !controls.has(key);
      if (isNew) controls.set(key, CONTROLS[spec.kind](spec, teller("control", spec.name)));
      // While newer values are on their way, an older one must not pull a slider back.
      if (isNew || (!waiting.size && !inFlight)) controls.get(key).show(spec);
      return controls.get(key).element;
    }));
  }

  function showScene(scene) {
    version = scene.version;
    root.setAttribute("aria-label", scene.title);
    showControls(scene.controls);
    write(problem, scene.problem);
    stage.classList.toggle("cb-stale", scene.stale);
    for (const [name, view] of views) {
      if (scene.order.includes(name) && (scene.views[name]?.kind ?? view.kind) === view.kind) continue;
      view.remove?.();
      views.delete(name);
    }
    for (const [name, spec] of Object.entries(scene.views)) {
      if (!views.has(name)) views.set(name, Object.assign(new VIEWS[spec.kind](teller("view", name), views), { kind: spec.kind }));
      const view = views.get(name);
      view.element.dataset.view = name;
      view.element.style.cssText = spec.width < FULL_WIDTH ? `flex: 1 1 ${0.7 * spec.width}px; max-width: ${spec.width}px` : "width: 100%";
      keepParts(view, spec.parts);
      view.show(spec);
    }
    arrange(stage, scene.order.map((name) => views.get(name).element));
    for (const view of views.values()) view.link?.();
  }

  function receive({ answers, scene, parts = {} }) {
    if (answers === inFlight) inFlight = undefined;
    for (const [name, ofView] of Object.entries(parts)) showParts(name, ofView);
    if (scene && (scene.base === null || scene.base === version)) showScene(scene);
    else if (scene && !inFlight) ask({ have: version });
    sendWaiting();
    if (inFlight) return;
    root.setAttribute("aria-busy", "false");
    rest();
  }

  showScene(model.get("_first_scene"));
  model.on("msg:custom", receive);
  ask({ have: version }); // Python may have moved on since the first scene
  return () => {
    model.off("msg:custom", receive);
    clearTimeout(restTimer);
    for (const view of views.values()) view.remove?.();
  };
}

export default { render };
