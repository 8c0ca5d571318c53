// Draws who shares what with whom: origins and introducers on the left, you in the middle, your readers on the right.
import { svg } from "./dom.js";

const COLUMN = 210, ROW = 78, RADIUS = 19, MARGIN = 56;

const shortened = (text, most) => (text.length > most ? `${text.slice(0, most - 1)}…` : text);

function gather(stores) {
  const people = new Map(), edges = new Map();
  const person = (name, column) => {
    const key = `${column} ${name}`;
    if (!people.has(key)) people.set(key, { name, column });
    return people.get(key);
  };
  const stepsToYou = (readers) => (readers[0].name === "you" ? 1 : 1 + stepsToYou(readers[0].readers));
  const walk = (store, from, readers) => {
    for (const reader of readers) {
      const to = person(reader.name, from.column + 1), key = `${from.column} ${from.name} ${to.name}`;
      if (!edges.has(key)) edges.set(key, { from, to, stores: new Set(), granted: false });
      edges.get(key).stores.add(store);
      edges.get(key).granted ||= reader.state === "granted";
      walk(store, to, reader.readers);
    }
  };
  person("you", 0);
  for (const each of stores) walk(each.store, person(each.origin, each.origin === "you" ? 0 : -stepsToYou(each.readers)), each.readers);
  return { people: [...people.values()], edges: [...edges.values()] };
}

export function graph(stores, chosenStore) {
  const { people, edges } = gather(stores);
  const columns = Map.groupBy(people, (each) => each.column);
  const first = Math.min(...columns.keys()), rows = Math.max(...[...columns.values()].map((each) => each.length));
  const width = (columns.size - 1) * COLUMN + 2 * MARGIN, height = rows * ROW + 20;
  for (const [column, members] of columns) {
    members.forEach((each, row) => Object.assign(each, { x: MARGIN + (column - first) * COLUMN, y: (height / members.length) * (row + 0.5) - 8 }));
  }
  const edge = ({ from, to, stores: names, granted }) => {
    const start = from.x + RADIUS, end = to.x - RADIUS - 3, middle = (start + end) / 2;
    const label = [...names].map((name) => name.split("/").pop()).join(", ");
    return svg("g", { class: `edge${granted ? "" : " unused"}${names.has(chosenStore) ? " lit" : ""}` },
      svg("title", {}, `${from.name} shares ${[...names].join(", ")} with ${to.name}`),
      svg("path", { d: `M${start} ${from.y}C${middle} ${from.y} ${middle} ${to.y} ${end} ${to.y}` }),
      svg("path", { class: "tip", d: `M${end - 6} ${to.y - 4}l7 4l-7 4z` }),
      svg("text", { x: middle, y: (from.y + to.y) / 2 - 7 }, shortened(label, 22)));
  };
  const node = ({ name, x, y }) =>
    svg("g", { class: `node${name === "you" ? " you" : ""}` },
      svg("circle", { cx: x, cy: y, r: RADIUS }),
      svg("text", { class: "initial", x, y: y + 5 }, [...name][0]?.toUpperCase()),
      svg("text", { x, y: y + RADIUS + 16 }, shortened(name, 15)));
  const drawing = { viewBox: `0 0 ${width} ${height}`, width, role: "img", "aria-label": "Who shares what with whom. The lists below say the same." };
  return svg("svg", drawing, edges.map(edge), people.map(node));
}
