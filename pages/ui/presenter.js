// Lists the charts and graphs that the page shows, each with buttons that save it as an image.

const SHARPNESS = 2; // pixels of a PNG for each on screen
const PAINT = /^(fill|stroke|opacity|font-(family|size|weight)|text-anchor|dominant-baseline|paint-order)/;
const BUTTON = `font: inherit; color: inherit; background: none; cursor: pointer; padding: 0.1rem 0.5rem;
  border: 1px solid var(--st-border-color); border-radius: 0.4rem`;

function save(href, download) {
  Object.assign(document.createElement("a"), { href, download }).click();
}

/** A copy of a graph that needs no style sheet. */
function standalone(svg, background) {
  const copy = svg.cloneNode(true);
  const copies = copy.querySelectorAll("*");
  svg.querySelectorAll("*").forEach((element, index) => {
    const style = getComputedStyle(element);
    for (const name of style) if (PAINT.test(name)) copies[index].style.setProperty(name, style.getPropertyValue(name));
  });
  copy.setAttribute("width", svg.clientWidth);
  copy.setAttribute("height", svg.clientHeight);
  copy.style.background = background;
  return `data:image/svg+xml,${encodeURIComponent(new XMLSerializer().serializeToString(copy))}`;
}

async function graphImage(svg, format) {
  const source = standalone(svg, getComputedStyle(svg).getPropertyValue("--st-background-color"));
  if (format === "svg") return source;
  const image = Object.assign(new Image(), { src: source });
  await image.decode();
  const [width, height] = [SHARPNESS * image.width, SHARPNESS * image.height];
  const canvas = Object.assign(document.createElement("canvas"), { width, height });
  canvas.getContext("2d").drawImage(image, 0, 0, width, height);
  return canvas.toDataURL();
}

function figures() {
  const found = [];
  for (const element of document.querySelectorAll('[data-testid="stMain"] div')) {
    const svg = element.shadowRoot?.querySelector(".frame > svg");
    if (svg?.checkVisibility()) {
      const image = (format) => graphImage(svg, format);
      found.push({ element: svg, title: svg.getAttribute("aria-label"), name: "graph", image });
    } else if (element.drawn && element.checkVisibility()) {
      const { width, height } = element.layout;
      const image = (format) => window.Plotly.toImage(element, { format, width, height, scale: SHARPNESS });
      found.push({ element, title: element.figure.alt, name: element.figure.name, image });
    }
  }
  return found;
}

function list(parent) {
  const rows = figures().map(({ element, title, name, image }) => {
    const row = Object.assign(document.createElement("div"), { role: "group", ariaLabel: title, title });
    row.style.cssText = "display: flex; align-items: center; gap: 0.4rem; padding: 0.15rem 0; font-size: 0.875rem";
    const label = row.appendChild(Object.assign(document.createElement("span"), { textContent: title }));
    label.style.cssText = "flex: 1; overflow: hidden; white-space: nowrap; text-overflow: ellipsis";
    for (const format of ["png", "svg"]) {
      const onclick = async () => save(await image(format), `${name}.${format}`);
      const button = Object.assign(document.createElement("button"), { textContent: format.toUpperCase(), onclick });
      row.appendChild(button).style.cssText = BUTTON;
    }
    // Titles can be alike, so pointing at a row shows which figure it is.
    const outline = "3px solid var(--st-primary-color)";
    row.onpointerenter = () => element.animate({ outline: [outline, outline], outlineOffset: ["-3px", "-3px"] }, 900);
    return row;
  });
  parent.replaceChildren(...(rows.length ? rows : ["This page shows no figure yet."]));
}

export default function ({ parentElement }) {
  const parent = (parentElement.rows ??= parentElement.appendChild(document.createElement("div")));
  const opening = new IntersectionObserver(() => list(parent));
  opening.observe(parent);
  return () => opening.disconnect();
}
