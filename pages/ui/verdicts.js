// Draws what crl_core.plots.assumptions.overview describes: one table, where a widget per cell would be slow.
// Names reach the page through textContent and setAttribute alone, so they stay text.

const MOST_UPRIGHT = 32; // letters across the heading; beyond it, names are turned on their side

function add(parent, tag, attributes = {}, text = "") {
  const element = parent.appendChild(document.createElement(tag));
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.textContent = text;
  return element;
}

export default function ({ parentElement, data, setTriggerValue }) {
  const { nodes, rows, colours, signs, chosen, pending } = data;
  const frame = (parentElement.frame ??= add(parentElement, "div", { class: "frame" }));
  const focused = parentElement.activeElement?.dataset.place;
  const table = document.createElement("table");
  table.setAttribute("aria-label", "The verdict on each assumption at each node");
  table.classList.toggle("turned", Math.max(...nodes.map(({ text }) => text.length)) * nodes.length > MOST_UPRIGHT);
  table.style.minWidth = `${190 + 17 * nodes.length}px`;

  const heading = add(table, "tr");
  add(heading, "td", { class: "corner" });
  for (const { text, colour } of nodes) {
    add(add(heading, "th", { scope: "col", title: text, style: `border-color: ${colour}` }), "span", {}, text);
  }

  for (const { key, title, source, required, cells } of rows) {
    const line = add(table, "tr", { class: key === chosen[0] ? "open" : "" });
    const button = (parent, node, attributes, text) => {
      const element = add(parent, "button", { "data-place": JSON.stringify([key, node]), ...attributes }, text);
      element.onclick = () => setTriggerValue("choice", [key, node]);
      return element;
    };
    const name = button(add(line, "th", { scope: "row" }), null, {}, title);
    add(name, "small", {}, required ? source : "Not required here");
    const cell = (parent, { node, verdict }, words = "") =>
      button(parent, node, {
        class: `${verdict} ${required ? "" : "optional"}`,
        style: `--verdict: ${colours[verdict]}`,
        title: `${node ?? "The whole model"}: ${verdict}`,
        "aria-label": `${title}${node === null ? "" : ` at ${node}`}: ${verdict}`,
        "aria-pressed": key === chosen[0] && node === chosen[1],
      }, signs[verdict] + words);
    if (cells.some(({ column }) => column)) {
      const places = nodes.map(() => add(line, "td"));
      for (const each of cells.filter(({ column }) => column)) cell(places[each.column - 1], each);
      for (const place of places) if (!place.firstChild) add(place, "span", { title: "Does not apply" }, "·");
    } else {
      const place = add(line, "td", { colspan: nodes.length });
      if (cells.length) cell(place, cells[0], ` ${cells[0].verdict}${cells.length > 1 ? ` (worst of ${cells.length})` : ""}`);
      else button(place, null, { class: "absent" }, key === pending ? "run recovery to see" : "does not apply");
    }
  }

  const legend = document.createElement("p");
  for (const verdict of Object.keys(signs)) {
    add(legend, "b", { class: verdict, style: `--verdict: ${colours[verdict]}` }, signs[verdict]);
    add(legend, "span", {}, verdict);
  }
  add(legend, "span", {}, "Click one for its evidence.");
  frame.replaceChildren(table, legend);
  [...table.querySelectorAll("button")].findLast((each) => each.dataset.place === focused)?.focus();
}
