// Which rows the address asks for, and in what order.
import { here, navigate, type Query } from "../router";
import type { Status } from "../types";
import type { Row } from "./types";

export const AXIS = "axis.";

export function rowKey(row: Row): string {
  return JSON.stringify([row.suite, row.name, row.instrument, row.testbed]);
}

export function statusOf(row: Row): Status {
  return row.evidence === "unaffected" ? "unaffected" : row.status;
}

/** Another choice of rows starts at its first page. */
export function choose(changes: Query, replace = false): void {
  navigate(here({ page: null, row: null, ...changes }), replace);
}

/** Whatever blocks a merge has the colour of failure, and a regression that does not, of doubt. */
export function toneOf(row: Row): string {
  const blocks = row.conclusion === "fail" || row.conclusion === "incomplete";
  if (blocks && row.status !== "regression" && row.status !== "failed") return row.conclusion;
  if (blocks) return row.status;
  return row.acknowledged || row.doubtful || row.cause_code === "unguarded"
    ? "neutral"
    : row.status;
}

/** The rows of the chosen instrument and testbed. */
export function inScope(rows: Row[], query: URLSearchParams): Row[] {
  const [instrument, testbed] = [query.get("instrument"), query.get("testbed")];
  return rows.filter(
    (row) =>
      (!instrument || row.instrument === instrument) && (!testbed || row.testbed === testbed),
  );
}

/** Those that fit the search and the axes. */
export function filtered(rows: Row[], query: URLSearchParams): Row[] {
  const words = (query.get("q") ?? "").toLowerCase().split(/\s+/).filter(Boolean);
  const axes = [...query].filter(([name]) => name.startsWith(AXIS));
  const has = (row: Row, word: string): boolean =>
    `${row.suite}/${row.name} ${row.group ?? ""}`.toLowerCase().includes(word);
  return rows.filter(
    (row) =>
      axes.every(([name, value]) => row.params[name.slice(AXIS.length)] === value) &&
      words.every((word) => has(row, word)),
  );
}

export const naturally = new Intl.Collator("en", { numeric: true });

const SORT_KEYS = new Map<string, (row: Row) => number | string | null>([
  ["name", (row) => row.name],
  ["base", (row) => row.base],
  ["head", (row) => row.head],
  ["change", (row) => row.change],
]);

/** `order` is a column, after a minus for descending. Rows that lack the figure come last. */
export function sorted(rows: Row[], order: string): Row[] {
  const key = SORT_KEYS.get(order.replace(/^-/, ""));
  if (!key) return rows;
  const sign = order.startsWith("-") ? -1 : 1;
  return [...rows].sort((first, second) => {
    const [a, b] = [key(first), key(second)];
    if (a === null || b === null) return Number(a === null) - Number(b === null);
    return sign * (typeof a === "number" ? a - Number(b) : naturally.compare(a, String(b)));
  });
}

/** The first is the default. */
export const GROUPINGS = new Map<string, (row: Row) => string>([
  ["verdict", statusOf],
  ["group", (row) => row.group ?? row.name.replace(/(?<=.)[[/].*/s, "")],
  ["suite", (row) => row.suite || "No suite"],
  ["reason", (row) => row.reason?.split("\n")[0] ?? "Judged by its figures"],
  ["none", () => ""],
]);

/** Groups stand in the order of their first rows. */
export function grouped(rows: Row[], grouping: string): Map<string, Row[]> {
  const groups = new Map<string, Row[]>();
  const titleOf = GROUPINGS.get(grouping);
  for (const row of rows) {
    const title = titleOf?.(row) ?? "";
    if (!groups.get(title)?.push(row)) groups.set(title, [row]);
  }
  return groups;
}

/** Each axis with its values. */
export function axesOf(rows: Row[]): Map<string, string[]> {
  const axes = new Map<string, Set<string>>();
  for (const row of rows)
    for (const [name, value] of Object.entries(row.params))
      axes.set(name, (axes.get(name) ?? new Set<string>()).add(value));
  return new Map(
    [...axes].map(([name, values]) => [
      name,
      [...values].sort((a, b) => Number(a) - Number(b) || naturally.compare(a, b)),
    ]),
  );
}
