// Draws who shares what with whom: origins and introducers on the left, you in the middle, your readers on the right.
import { svg } from "../lib/dom.js";

/** @typedef {{ name: string, column: number, x: number, y: number }} Person */
/** @typedef {{ from: Person, to: Person, stores: Set<string>, granted: boolean }} Edge */

const COLUMN = matchMedia("(max-width: 760px)").matches ? 115 : 200,
  ROW = 78,
  RADIUS = 19,
  MARGIN = 44;

const shortened = (/** @type {string} */ text, /** @type {number} */ most) =>
  text.length > most ? `${text.slice(0, most - 1)}…` : text;

/** @param {Kith.Reader[]} readers @returns {number} */
const stepsToYou = ([reader]) => (!reader || reader.name === "you" ? 1 : 1 + stepsToYou(reader.readers));

/** @param {Kith.StoreGrants[]} stores */
function gather(stores) {
  /** @type {Map<string, Person>} */
  const people = new Map();
  /** @type {Map<string, Edge>} */
  const edges = new Map();

  /** @param {string} name @param {number} column */
  function person(name, column) {
    const key = `${column} ${name}`,
      found = people.get(key) ?? { name, column, x: 0, y: 0 };
    people.set(key, found);
    return found;
  }

  /** @param {string} store @param {Person} from @param {Kith.Reader[]} readers */
  function walk(store, from, readers) {
    for (const reader of readers) {
      const to = person(reader.name, from.column + 1),
        key = `${from.column} ${from.name} ${to.name}`;
      const edge = edges.get(key) ?? { from, to, stores: new Set(), granted: false };
      edges.set(key, edge);
      edge.stores.add(store);
      edge.granted ||= reader.state === "granted";
      walk(store, to, reader.readers);
    }
  }

  person("you", 0);
  for (const { store, origin, readers } of stores)
    walk(store, person(origin, origin === "you" ? 0 : -stepsToYou(readers)), readers);
  return { people: [...people.values()], edges: [...edges.values()] };
}

/** @param {Edge} edge @param {string | null} chosenStore */
function arrow({ from, to, stores, granted }, chosenStore) {
  const start = from.x + RADIUS,
    end = to.x - RADIUS - 3,
    middle = (start + end) / 2;
  const label = [...stores].map((name) => name.split("/").pop()).join(", ");
  return svg(
    "g",
    { class: `edge${granted ? "" : " unused"}${stores.has(chosenStore ?? "") ? " lit" : ""}` },
    svg("title", {}, `${from.name} shares ${[...stores].join(", ")} with ${to.name}`),
    svg("path", { d: `M${start} ${from.y}C${middle} ${from.y} ${middle} ${to.y} ${end} ${to.y}` }),
    svg("path", { class: "tip", d: `M${end - 6} ${to.y - 4}l7 4l-7 4z` }),
    svg("text", { x: middle, y: (from.y + to.y) / 2 - 7 }, shortened(label, COLUMN / 10)),
  );
}

/** @param {Person} person */
const circle = ({ name, x, y }) =>
  svg(
    "g",
    { class: `node${name === "you" ? " you" : ""}` },
    svg("circle", { cx: x, cy: y, r: RADIUS }),
    svg("text", { class: "initial", x, y: y + 5 }, [...name][0]?.toUpperCase()),
    svg("text", { x, y: y + RADIUS + 16 }, shortened(name, 15)),
  );

/** @param {Kith.StoreGrants[]} stores @param {string | null} chosenStore */
export function graph(stores, chosenStore) {
  const { people, edges } = gather(stores);
  const columns = Map.groupBy(people, (each) => each.column);
  const first = Math.min(...columns.keys()),
    rows = Math.max(...[...columns.values()].map((each) => each.length));
  const width = (columns.size - 1) * COLUMN + 2 * MARGIN,
    height = rows * ROW + 12;
  for (const [column, members] of columns) {
    members.forEach((each, row) =>
      Object.assign(each, { x: MARGIN + (column - first) * COLUMN, y: (height / members.length) * (row + 0.5) - 8 }),
    );
  }
  const drawing = {
    viewBox: `0 0 ${width} ${height}`,
    width,
    role: "img",
    "aria-label": "Who shares what with whom. The lists below say the same.",
  };
  return svg(
    "svg",
    drawing,
    edges.map((each) => arrow(each, chosenStore)),
    people.map(circle),
  );
}
