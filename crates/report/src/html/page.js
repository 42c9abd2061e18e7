"use strict";
const all = (selector, within = document) => [...within.querySelectorAll(selector)];

function sortable(table) {
  const headings = all("thead th", table), body = table.tBodies[0];
  headings.forEach((heading, column) => heading.addEventListener("click", () => {
    const isNumber = body.rows[0]?.cells[column].dataset.value !== undefined;
    const was = heading.getAttribute("aria-sort"), descends = was ? was === "ascending" : isNumber;
    const key = (cell) => isNumber ? Number(cell.dataset.value.replace("inf", "Infinity")) : cell.textContent;
    const order = (a, b) => isNumber ? (a > b) - (a < b) : a.localeCompare(b, "en", { numeric: true });
    const rows = [...body.rows].map((row) => [key(row.cells[column]), row]);
    // An unknown value comes last either way.
    rows.sort(([a], [b]) => Number.isNaN(a) - Number.isNaN(b) || (descends ? order(b, a) : order(a, b)));
    body.append(...rows.map(([, row]) => row));
    table.parentElement.scrollTop = 0;
    headings.forEach((other) => other.removeAttribute("aria-sort"));
    heading.setAttribute("aria-sort", descends ? "descending" : "ascending");
  }));
}

function filterable(table) {
  const rows = [...table.tBodies[0].rows];
  if (rows.length < 3) return;
  const field = Object.assign(document.createElement("input"), { type: "search", placeholder: "Filter by name" });
  field.setAttribute("aria-label", field.placeholder);
  table.parentElement.before(field);
  const apply = () => {
    const wanted = field.value.trim().toLowerCase();
    for (const row of rows) row.hidden = !row.cells[0].textContent.toLowerCase().includes(wanted);
  };
  field.addEventListener("input", apply);
  // A link to a row must find it.
  document.addEventListener("click", (event) => {
    if (!event.target.hash || !table.querySelector(event.target.hash)) return;
    field.value = "";
    apply();
  });
}

function copyable(button) {
  button.addEventListener("click", async () => {
    const text = button.previousElementSibling;
    getSelection().selectAllChildren(text);
    try {
      await navigator.clipboard.writeText(text.textContent);
      button.textContent = "Copied";
    } catch {
      button.textContent = "Selected: press Ctrl+C";
    }
    setTimeout(() => { button.textContent = "Copy"; }, 2000);
  });
}

function flameGraph(graph) {
  const boxes = all("button", graph), span = (box) => [Number(box.dataset.start), Number(box.dataset.share)];
  for (const box of boxes) {
    for (const event of ["pointerenter", "focus"]) {
      box.addEventListener(event, () => { graph.nextElementSibling.textContent = box.title; });
    }
    box.addEventListener("click", () => {
      const [origin, whole] = span(box);
      for (const other of whole > 0 ? boxes : []) {
        const [start, share] = span(other);
        const left = Math.max(0, (start - origin) / whole), right = Math.min(1, (start + share - origin) / whole);
        other.hidden = right - left < 1e-5;
        Object.assign(other.style, { left: `${100 * left}%`, width: `${100 * (right - left)}%` });
      }
    });
  }
  const depth = (box) => Number(box.dataset.depth), start = (box) => span(box)[0];
  const level = (wanted) => boxes.filter((box) => !box.hidden && depth(box) === wanted)
    .sort((a, b) => start(a) - start(b));
  const neighbours = {
    ArrowLeft: (box) => level(depth(box)).findLast((other) => start(other) < start(box)),
    ArrowRight: (box) => level(depth(box)).find((other) => start(other) > start(box)),
    ArrowUp: (box) => level(depth(box) - 1).findLast((other) => start(other) <= start(box)),
    ArrowDown: (box) => level(depth(box) + 1)
      .find((other) => start(other) >= start(box) && start(other) < start(box) + span(box)[1]),
  };
  graph.addEventListener("keydown", (event) => {
    if (!neighbours[event.key]) return;
    event.preventDefault();
    neighbours[event.key](event.target)?.focus();
  });
  addEventListener("keydown", (event) => event.key === "Escape" && boxes[0].click());
}

// The key's gradient, whose lightness rises steadily.
function shade(level) {
  const stops = [[0x1c, 0x1f, 0x4f], [0x23, 0x89, 0x8d], [0xfc, 0xe9, 0x4f]], half = level < 128 ? 0 : 1;
  return [...stops[half].map((from, part) => from + (stops[half + 1][part] - from) * (level / 127.5 - half)), 255];
}

// With three digits, as the tables have it.
function figure(value, isTime) {
  const units = isTime ? [[1e6, " s"], [1e3, " ms"], [1, " us"]]
    : [[1e12, " T"], [1e9, " G"], [1e6, " M"], [1e3, " k"], [1, ""]];
  const [size, unit] = units.find(([least]) => value >= least) ?? units.at(-1);
  return (value / size >= 100 ? Math.round(value / size).toLocaleString("en") : (value / size).toPrecision(3)) + unit;
}

function heatMap(map) {
  const names = map.dataset.threads.split(" "), readout = map.querySelector(".readout");
  const shades = Array.from({ length: 256 }, (_, level) => shade(level));
  const decoded = (text) => new Uint16Array(Uint8Array.from(atob(text), (c) => c.charCodeAt(0)).buffer);
  const rows = all("canvas", map).map((canvas) => [canvas, decoded(canvas.dataset.cells)]);
  let first = 0, count = names.length, width = count, dragStart = null, centre = null, cursor = [0, 0];

  function read([canvas, cells], column) {
    const part = cells[column] / 65535;
    readout.textContent = `${canvas.previousElementSibling.textContent} on ${map.dataset.noun} ${names[column]}: ` +
      `${figure(part * canvas.dataset.max, "time" in map.dataset)}, ` +
      `${Math.round(100 * part)}% of the ${canvas.nextElementSibling.textContent}`;
  }

  function zoom(from, length) {
    show(from, length);
    readout.textContent = `Showing ${map.dataset.noun}s ${names[first]} to ${names[first + count - 1]}.`;
  }

  // The column with the greatest value among those that share a pixel.
  function greatest(cells, pixel) {
    let best = first + Math.floor(pixel * count / width);
    const end = first + Math.floor((pixel + 1) * count / width);
    for (let column = best; column < end; column++) if (cells[column] > cells[best]) best = column;
    return best;
  }

  function show(from, length) {
    count = Math.max(1, Math.min(names.length, Math.round(length)));
    first = Math.max(0, Math.min(names.length - count, Math.round(from)));
    width = Math.min(count, Math.max(1, Math.floor((rows[0]?.[0].clientWidth ?? 0) / 3)));
    for (const [canvas, cells] of rows) {
      const image = new ImageData(width, 1);
      for (let pixel = 0; pixel < width; pixel++) image.data.set(shades[cells[greatest(cells, pixel)] >> 8], 4 * pixel);
      canvas.width = width;
      canvas.getContext("2d", { willReadFrequently: true }).putImageData(image, 0, 0);
    }
    const ticks = Math.min(count, rows[0][0].clientWidth < 400 ? 4 : 8);
    map.querySelector(".ticks").replaceChildren(...Array.from({ length: ticks }, (_, tick) => {
      const label = document.createElement("span"), column = Math.round(tick * (count - 1) / Math.max(1, ticks - 1));
      label.textContent = names[first + column];
      label.style.left = `${100 * (column + 0.5) / count}%`;
      return label;
    }));
  }

  for (const [canvas, cells] of rows) {
    const along = (event) => Math.max(0, Math.min(0.999999, event.offsetX / canvas.clientWidth));
    const under = (event) => first + Math.floor(along(event) * count);
    canvas.addEventListener("pointermove", (event) => {
      if (dragStart === null) read([canvas, cells], greatest(cells, Math.floor(along(event) * width)));
      else readout.textContent = `Release to zoom to ${names[dragStart]} – ${names[under(event)]}`;
    });
    canvas.addEventListener("pointerdown", (event) => {
      centre = dragStart = under(event);
      canvas.setPointerCapture(event.pointerId);
    });
    canvas.addEventListener("lostpointercapture", () => { dragStart = null; });
    canvas.addEventListener("pointerup", (event) => {
      const [from, to] = [dragStart ?? under(event), under(event)].sort((a, b) => a - b);
      if (from === to) return read([canvas, cells], greatest(cells, Math.floor(along(event) * width)));
      centre = null;
      zoom(from, to - from + 1);
    });
  }
  for (const button of all("[data-zoom]", map)) {
    button.addEventListener("click", () => {
      const length = button.dataset.zoom === "in" ? count / 2 : count * 4;
      zoom((centre ?? first + count / 2) - length / 2, length);
    });
  }
  const steps = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };
  map.querySelector(".rows").addEventListener("keydown", (event) => {
    if (!steps[event.key]) return;
    event.preventDefault();
    cursor = cursor.map((at, side) => Math.max(0, Math.min([rows, names][side].length - 1, at + steps[event.key][side])));
    centre = cursor[1];
    read(rows[cursor[0]], cursor[1]);
  });
  addEventListener("keydown", (event) => event.key === "Escape" && count < names.length && zoom(0, names.length));
  addEventListener("resize", () => show(first, count));
  show(0, names.length);
}

all("table.sortable").forEach(sortable);
all("table.sortable").forEach(filterable);
all(".copy button").forEach(copyable);
all(".flame").forEach(flameGraph);
all(".heat").forEach(heatMap);
