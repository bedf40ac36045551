// Draws what crl_core.plots.graph.drawing describes. Python owns the graph: gestures only report actions.
// Names reach the page through textContent and setAttribute alone, so they stay text.

const MAX_FIT = 1.35;
const MARGIN = 26;
const CROWDED_EDGES = 40;
const DOUBLE_CLICK_MS = 600;
const NUDGES = { ArrowLeft: [-20, 0], ArrowRight: [20, 0], ArrowUp: [0, -20], ArrowDown: [0, 20] };

function add(parent, tag, attributes = {}, text = "") {
  const html = ["div", "button", "input"].includes(tag);
  const element = document.createElementNS(`http://www.w3.org/${html ? "1999/xhtml" : "2000/svg"}`, tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.textContent = text;
  return parent.appendChild(element);
}

/** The points of an edge's curve that lie outside both of its nodes. */
function course(source, target, [first, second], radius) {
  const [[x, y], [endX, endY]] = [source.position, target.position];
  const [dx, dy] = [endX - x, endY - y];
  const length = Math.hypot(dx, dy) || 1;
  const outside = ([px, py], { position: [cx, cy], half, highlighted }) =>
    Math.hypot(Math.max(Math.abs(px - cx) - half + radius, 0), py - cy) > radius + (highlighted ? 9 : 5);
  const count = Math.min(Math.ceil(length / 2), 400);
  return Array.from({ length: count + 1 }, (_, step) => {
    const t = step / count;
    const sideways = (3 * t * (1 - t) * ((1 - t) * first + t * second)) / length;
    return [x + dx * t - dy * sideways, y + dy * t + dx * sideways];
  }).filter((point) => outside(point, source) && outside(point, target));
}

/** Draw an arrow along these points, and return its line's path. */
function arrow(parent, points, colour, dash) {
  const [end, [fromX, fromY]] = [points.at(-1), points.at(-Math.min(4, points.length))];
  const angle = (Math.atan2(end[1] - fromY, end[0] - fromX) * 180) / Math.PI;
  const corners = points.slice(0, -2).filter((_, step) => step % 5 === 0);
  const d = `M${[...corners, points.at(-Math.min(3, points.length))].join("L")}`;
  add(parent, "path", { class: "line", d, stroke: colour, "stroke-dasharray": dash.join(" ") });
  add(parent, "path", { d: "M1 0L-11 -5.5V5.5Z", fill: colour, transform: `translate(${end}) rotate(${angle})` });
  return d;
}

class Picture {
  constructor(parent) {
    this.frame = add(parent, "div");
    this.svg = add(this.frame, "svg", { role: "group" });
    this.scene = add(this.svg, "g");
    const zoom = add(this.frame, "div", { class: "zoom" });
    add(zoom, "button", { "aria-label": "Zoom out" }, "−").onclick = () => this.zoom(1 / 1.3);
    add(zoom, "button", { "aria-label": "Zoom in" }, "+").onclick = () => this.zoom(1.3);
    add(zoom, "button", { "aria-label": "Fit the graph" }, "Fit").onclick = () => this.fit();
    new ResizeObserver(() => this.fit()).observe(this.frame);
  }

  show(data, keepCamera) {
    const places = JSON.stringify([...data.nodes, ...data.hidden].map((node) => [node.position, node.half]));
    const moved = places !== this.places;
    Object.assign(this, { data, places, nodes: new Map(data.nodes.map((node) => [node.name, node])) });
    this.frame.classList.add("frame", data.mode);
    this.frame.style.height = `${data.height}px`;
    this.svg.classList.toggle("crowded", data.edges.length > CROWDED_EDGES);
    this.svg.setAttribute("aria-label", `A graph of ${data.nodes.length} nodes and ${data.edges.length} edges`);
    this.draw();
    if (moved && !keepCamera) this.fit();
  }

  draw() {
    const focused = this.svg.getRootNode().activeElement?.getAttribute("aria-label");
    this.scene.replaceChildren();
    this.labels = [];
    for (const edge of this.data.edges) this.drawEdge(edge);
    for (const cause of this.data.hidden) this.drawHidden(cause);
    for (const node of this.data.nodes) this.drawNode(node);
    // All are measured before any is changed, so that the page is laid out once.
    for (const [text, room] of this.labels.filter(([text, room]) => text.getComputedTextLength() > room)) {
      text.setAttribute("textLength", room);
      text.setAttribute("lengthAdjust", "spacingAndGlyphs");
    }
    const successor = [...this.scene.children].find((each) => each.getAttribute("aria-label") === focused);
    successor?.focus({ preventScroll: true });
  }

  /** A hidden cause is no node: it takes no gesture. */
  drawHidden({ position, targets, bends }) {
    const { radius, styles } = this.data;
    const about = `A hidden cause of ${targets.join(" and ")}`;
    const group = add(this.scene, "g", { class: "hidden", role: "img", "aria-label": about });
    add(group, "title", {}, about);
    targets.forEach((target, end) => {
      const points = course({ position, half: radius }, this.nodes.get(target), bends[end], radius);
      if (points.length > 1) arrow(group, points, styles.plain.colour, [2, 6]);
    });
    const [x, y] = position;
    add(group, "circle", { cx: x, cy: y, r: radius, stroke: styles.plain.colour });
    add(group, "text", { x, y }, "?");
    add(group, "text", { class: "note", x, y: y - radius - 12 }, "hidden cause");
  }

  drawEdge({ source, target, status, bend }) {
    const { radius, styles, selected, mode } = this.data;
    const points = course(this.nodes.get(source), this.nodes.get(target), bend, radius);
    if (points.length < 2) return;
    const { colour, dash, label } = styles[status];
    const middle = points[points.length >> 1];
    const group = add(this.scene, "g", {
      class: [source, target].includes(selected) ? "edge near" : "edge",
      "aria-label": `${source} → ${target} ${label}`.trim(),
      "data-source": source,
      "data-target": target,
      "data-status": status,
    });
    const d = arrow(group, points, colour, dash);
    if (label) add(group, "text", { class: "tag", x: middle[0], y: middle[1] }, label);
    if (mode !== "edit") return;
    group.setAttribute("tabindex", -1);
    add(group, "path", { class: "reach", d });
    this.drawBadge(group, "remove", middle, "Delete this edge");
  }

  drawNode({ name, label, position, half, colour, ink, highlighted, note }) {
    const { radius, highlight, selected, mode } = this.data;
    const group = add(this.scene, "g", {
      class: name === selected ? "node selected" : "node",
      transform: `translate(${position})`,
      "aria-label": name,
      "data-name": name,
      ...(mode === "view" ? { role: "img" } : { role: "button", tabindex: 0 }),
    });
    const pill = (grow, attributes) => {
      const [x, y] = [half + grow, radius + grow];
      return add(group, "rect", { x: -x, y: -y, width: 2 * x, height: 2 * y, rx: y, ...attributes });
    };
    add(group, "title", {}, note ? `${name}: ${note}` : name);
    pill(7, highlighted ? { class: "halo", fill: highlight, stroke: highlight } : { fill: "transparent" });
    pill(2.5, { class: "ring" });
    pill(0, { class: "body", fill: colour });
    const text = add(group, "text", { fill: ink }, label);
    if (label.length > 2) this.labels.push([text, 2 * half - 8]); // a shorter one always fits
    if (note) add(group, "text", { class: "note", y: radius + 18 }, note);
    if (mode !== "edit") return;
    this.drawBadge(group, "handle", [half + 6, 0], "Drag to another node to draw an edge");
    this.drawBadge(group, "remove", [-half, -radius], "Delete this node");
  }

  drawBadge(parent, kind, position, hint) {
    const badge = add(parent, "g", { class: kind, transform: `translate(${position})` });
    add(badge, "title", {}, hint);
    add(badge, "circle", { r: 8.5 });
    add(badge, "path", { d: kind === "handle" ? "M-4 0H4M1 -3L4 0L1 3" : "M-3 -3L3 3M3 -3L-3 3" });
  }

  fit() {
    const { width, height } = this.svg.getBoundingClientRect();
    if (!width) return;
    const box = this.scene.getBBox();
    const largest = MAX_FIT * this.data.enlarged;
    const scale = Math.min(largest, (width - MARGIN) / box.width, (height - MARGIN) / box.height);
    this.frame.classList.toggle("small", scale < 0.75 && this.nodes.size > 6);
    this.look(width / 2 - scale * (box.x + box.width / 2), height / 2 - scale * (box.y + box.height / 2), scale);
  }

  zoom(factor, [aboutX, aboutY] = [this.svg.clientWidth / 2, this.svg.clientHeight / 2]) {
    const { x, y, scale } = this.camera;
    const by = Math.min(Math.max(scale * factor, 0.02), 4) / scale;
    this.look(aboutX + (x - aboutX) * by, aboutY + (y - aboutY) * by, scale * by);
  }

  look(x, y, scale) {
    this.camera = { x, y, scale };
    this.scene.setAttribute("transform", `translate(${x} ${y}) scale(${scale})`);
  }

  onScreen({ clientX, clientY }) {
    const { left, top } = this.svg.getBoundingClientRect();
    return [clientX - left, clientY - top];
  }

  inScene(event) {
    const [[px, py], { x, y, scale }] = [this.onScreen(event), this.camera];
    return [Math.round((px - x) / scale), Math.round((py - y) / scale)];
  }

  /** What is under the pointer now. An event's own target may have been redrawn or have captured it. */
  under({ clientX, clientY }) {
    return this.svg.getRootNode().elementFromPoint(clientX, clientY) ?? this.svg;
  }
}

const nameOf = (element) => element.closest(".node")?.dataset.name;

class Gestures {
  pending = [];
  count = 0;

  constructor(picture) {
    this.picture = picture;
    const listen = (type, handler) => picture.svg.addEventListener(type, handler.bind(this), { passive: false });
    listen("pointerdown", this.press);
    listen("pointermove", this.drag);
    listen("pointerup", this.release);
    listen("pointercancel", () => (this.held = null));
    listen("dblclick", this.doubleClick);
    listen("contextmenu", this.rightClick);
    listen("keydown", this.key);
    listen("wheel", this.wheel);
  }

  get editing() {
    return this.picture.data.mode === "edit";
  }

  update(data, trigger) {
    const ownChange = this.pending.length > 0;
    this.trigger = trigger;
    this.count = Math.max(this.count, data.done);
    this.pending = this.pending.filter(([number]) => number > data.done);
    this.anticipate(data);
    this.picture.show(data, ownChange);
  }

  /** Show moves and edges that Python has yet to hear of. If it refuses one, its answer takes it back. */
  anticipate(data) {
    const ahead = [...this.pending.map(([, action]) => action), this.held?.action ?? {}];
    const find = (name) => data.nodes.find((node) => node.name === name);
    for (const { kind, name, position, source, target } of ahead) {
      const other = (edge) => edge.source !== source || edge.target !== target;
      if (kind === "move" && find(name)) find(name).position = position;
      if (kind === "disconnect") data.edges = data.edges.filter(other);
      if (kind === "connect" && find(source) && find(target) && data.edges.every(other)) {
        data.edges.push({ source, target, status: "plain", bend: [0, 0] });
      }
    }
    this.picture.svg.setAttribute("aria-busy", this.pending.length > 0);
  }

  send(action) {
    this.pending.push([++this.count, action]);
    this.anticipate(this.picture.data);
    if (action.source) this.picture.draw();
    this.trigger("actions", [...this.pending]);
  }

  select(name) {
    const { data } = this.picture;
    if (data.mode !== "view" && name !== data.selected) this.send({ kind: "select", name });
  }

  remove(element) {
    const [name, edge] = [nameOf(element), element.closest(".edge")?.dataset];
    if (name) this.send({ kind: "delete", name });
    else if (edge) this.send({ kind: "disconnect", source: edge.source, target: edge.target });
  }

  press(event) {
    const { picture } = this;
    if (event.button !== 0) return;
    if (event.target.closest(".remove")) {
      this.removedAt = event.timeStamp;
      return this.remove(event.target);
    }
    const name = nameOf(event.target);
    const linking = event.shiftKey || event.target.closest(".handle");
    const kind = !(name && this.editing) ? "pan" : linking ? "link" : "move";
    if (kind === "pan" && !name && !this.editing && !picture.frame.matches(".small")) return;
    const origin = picture.nodes.get(name)?.position;
    this.held = { kind, name, origin, from: picture.onScreen(event), camera: picture.camera };
    picture.svg.setPointerCapture(event.pointerId);
  }

  drag(event) {
    const { picture, held } = this;
    if (!held) return;
    const [dx, dy] = picture.onScreen(event).map((value, axis) => value - held.from[axis]);
    held.dragged ||= Math.hypot(dx, dy) > 4;
    if (!held.dragged) return;
    const { x, y, scale } = held.camera;
    if (held.kind === "pan") return picture.look(x + dx, y + dy, scale);
    if (held.kind === "link") {
      picture.scene.querySelector(".draft")?.remove();
      return add(picture.scene, "path", { class: "draft", d: `M${held.origin}L${picture.inScene(event)}` });
    }
    const position = [Math.round(held.origin[0] + dx / scale), Math.round(held.origin[1] + dy / scale)];
    held.action = { kind: "move", name: held.name, position };
    picture.nodes.get(held.name).position = position;
    picture.draw();
  }

  release(event) {
    const { picture, held } = this;
    this.held = null;
    picture.scene.querySelector(".draft")?.remove();
    if (!held?.name) return;
    if (!held.dragged) return this.select(held.name);
    if (held.action) return this.send(held.action);
    const target = nameOf(picture.under(event));
    if (held.kind === "link" && target && target !== held.name) {
      this.send({ kind: "connect", source: held.name, target });
    }
  }

  doubleClick(event) {
    // A double-click on a delete button must not put a new node in the gap that it leaves.
    if (!this.editing || event.timeStamp - this.removedAt < DOUBLE_CLICK_MS) return;
    const element = this.picture.under(event);
    if (nameOf(element)) this.rename(nameOf(element));
    else if (!element.closest(".edge")) this.send({ kind: "add", position: this.picture.inScene(event) });
  }

  rightClick(event) {
    if (!this.editing || !event.target.closest(".node, .edge")) return;
    event.preventDefault();
    this.remove(event.target);
  }

  key(event) {
    const name = nameOf(event.target);
    const nudge = NUDGES[event.key];
    if (name && ["Enter", " "].includes(event.key)) this.select(name);
    else if (!this.editing) return;
    else if (["Delete", "Backspace"].includes(event.key)) this.remove(event.target);
    else if (name && event.key === "F2") this.rename(name);
    else if (name && nudge) {
      const node = this.picture.nodes.get(name);
      node.position = node.position.map((value, axis) => value + nudge[axis]);
      this.send({ kind: "move", name, position: node.position });
    } else return;
    event.preventDefault();
  }

  wheel(event) {
    if (!event.ctrlKey || !this.picture.frame.matches(".edit, .small")) return;
    event.preventDefault();
    this.picture.zoom(Math.exp(-event.deltaY / 300), this.picture.onScreen(event));
  }

  rename(name) {
    const { frame, nodes, camera } = this.picture;
    const [x, y] = nodes.get(name).position;
    const input = add(frame, "input", { "aria-label": "New name", value: name });
    input.style.left = `${camera.x + x * camera.scale}px`;
    input.style.top = `${camera.y + y * camera.scale}px`;
    input.onkeydown = (event) => {
      event.stopPropagation(); // Streamlit's own shortcuts cannot see that this is a text field
      if (event.key === "Escape") input.value = name;
      if (["Enter", "Escape"].includes(event.key)) input.blur();
    };
    input.onblur = () => {
      input.onblur = null;
      input.remove();
      if (input.value !== name) this.send({ kind: "rename", name, new_name: input.value });
    };
    input.focus();
    input.select();
  }
}

export default function ({ parentElement, data, setTriggerValue }) {
  parentElement.gestures ??= new Gestures(new Picture(parentElement));
  parentElement.gestures.update(structuredClone(data), setTriggerValue);
}
