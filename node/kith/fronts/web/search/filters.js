// The row of filters. Each offers only what exists, and the address holds what is chosen.
import { api } from "../lib/api.js";
import { button, field, option, quiet } from "../lib/controls.js";
import { h } from "../lib/dom.js";
import { baseName } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { kindOf } from "../lib/words.js";

/** @typedef {{ value: string, label: string }} Offer */
/** @typedef {{ store: Offer[], type: Offer[], tag: Offer[], path: Offer[] }} Offers */

const NARROWING = ["store", "type", "tag", "path", "when", "after", "before", "like"];
const MOST_OFFERED = 300;
/** @type {Record<string, number>} */
const DAYS = { week: 7, month: 31, year: 366 };

/** @param {Record<string, string>} labels */
const fixed = (labels) => Object.entries(labels).map(([value, label]) => ({ value, label }));

/** @param {URLSearchParams} values */
export const isFiltered = (values) => NARROWING.some((name) => values.has(name));

/** @param {URLSearchParams} values */
export function clearFilters(values) {
  for (const name of [...NARROWING, "mode", "sort"]) values.delete(name);
}

/** @param {URLSearchParams} values @returns {Omit<Kith.Routes["POST /search"]["request"], "query">} */
export function filtersIn(values) {
  const days = DAYS[values.get("when") ?? ""];
  return {
    stores: values.getAll("store"),
    type: values.getAll("type"),
    tags: values.getAll("tag"),
    path: values.get("path"),
    after: days ? new Date(Date.now() - days * 86_400_000).toISOString() : values.get("after"),
    before: values.get("before"),
    mode: /** @type {"keyword" | "semantic" | null} */ (values.get("mode")) ?? undefined,
    like: values.get("like"),
    sort: values.get("sort") === "newest" ? "newest" : "best",
    documents: values.get("sort") === "documents",
  };
}

/** What exists in the stores on this computer, or in the one that is chosen. Nobody is asked. @param {string[]} stores @param {string[]} chosen */
export async function offersFor(stores, chosen) {
  const facets = await api("GET /facets", { stores: chosen[0], peers: false }).catch(() => null);
  /** @param {Kith.Count[] | undefined} counts @param {(name: string) => string} label */
  const listed = (counts = [], label) =>
    counts
      .slice(0, MOST_OFFERED)
      .map(({ name, documents }) => ({ value: name, label: `${label(name)} (${documents.toLocaleString()})` }));
  return {
    store: stores.map((name) => ({ value: name, label: name })),
    type: listed(facets?.types, kindOf),
    tag: listed(facets?.tags, (name) => `#${name}`),
    path: listed(facets?.folders, String),
  };
}

/** @param {URLSearchParams} values changed in place @param {Offers} offers @param {() => void} onChange */
export function filterRow(values, offers, onChange) {
  /** @param {string} name */
  const changing =
    (name) =>
    (/** @type {{ target: HTMLInputElement }} */ { target }) => {
      if (target.value) values.set(name, target.value);
      else values.delete(name);
      if (name === "when") for (const each of ["after", "before"]) values.delete(each);
      onChange();
    };
  /** @param {string} name @param {string} label @param {string} unset @param {Offer[]} listed */
  function pill(name, label, unset, listed) {
    const value = values.get(name) ?? "";
    // Whatever the address asks for is shown, so that no filter is ever on unseen.
    const shown = value && !listed.some((each) => each.value === value) ? [...listed, { value, label: value }] : listed;
    return (
      shown.length > 0 &&
      h(
        "select",
        { class: value && "on", "aria-label": label, onchange: changing(name) },
        option("", unset),
        shown.map((each) => option(each.value, each.label, each.value === value)),
      )
    );
  }
  const day = (/** @type {string} */ name) =>
    h("input", {
      type: "date",
      value: values.get(name),
      "aria-label": name === "after" ? "From" : "Before",
      onchange: changing(name),
    });
  if (values.has("after") || values.has("before")) values.set("when", "between");
  return [
    h(
      "div.pills",
      {},
      values.has("like") &&
        button(
          [`Like ${baseName(values.get("like") ?? "")}`, icon("close")],
          () => (values.delete("like"), onChange()),
          { class: "like on" },
        ),
      pill("store", "Store", "All stores", offers.store),
      pill("type", "Kind", "Any kind", offers.type),
      pill("tag", "Tag", "Any tag", offers.tag),
      pill("path", "Folder", "Any folder", offers.path),
      pill(
        "when",
        "Date",
        "Any time",
        fixed({ week: "Past week", month: "Past month", year: "Past year", between: "Between dates" }),
      ),
      pill("mode", "Match by", "Any match", fixed({ keyword: "Words only", semantic: "Meaning only" })),
      pill("sort", "Order", "Best first", fixed({ documents: "One for each document", newest: "Newest first" })),
      (isFiltered(values) || values.has("mode") || values.has("sort")) &&
        quiet("Clear filters", () => (clearFilters(values), onChange())),
    ),
    values.get("when") === "between" && h("div.dates", {}, field("From", day("after")), field("Before", day("before"))),
  ];
}
