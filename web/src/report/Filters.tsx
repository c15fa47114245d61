import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { paramText } from "../format";
import { STATUSES, type Status } from "../types";
import { isWholeSuite } from "./notes";
import type { Row } from "./types";
import { axesOf, AXIS, choose, GROUPINGS, naturally } from "./view";

interface Props {
  query: URLSearchParams;
  rows: Row[];
}

/** Between a report's instruments, or its testbeds, if it has several. */
export function Switch({
  query,
  rows,
  field,
}: Props & { field: "instrument" | "testbed" }): JSX.Element | null {
  // The row of a whole suite does not know its instruments.
  const known = field === "instrument" ? rows.filter((row) => !isWholeSuite(row)) : rows;
  const values = [...new Set([...known.map((row) => row[field]), ...query.getAll(field)])].sort(
    naturally.compare,
  );
  if (values.length < 2 && !query.has(field)) return null;
  return (
    <div class="segments" role="group" aria-label={field}>
      {[null, ...values].map((value) => (
        <button
          key={value}
          aria-pressed={query.get(field) === value}
          onClick={() => {
            choose({ [field]: value });
          }}
        >
          {value ?? `All ${field}s`}
        </button>
      ))}
    </div>
  );
}

export function Counts({
  only,
  count,
}: {
  only: string | null;
  count: (status: Status) => number;
}): JSX.Element {
  return (
    <div class="row report-counts" role="group" aria-label="Show only">
      {STATUSES.filter((status) => count(status) > 0 || status === only).map((status) => (
        <button
          key={status}
          class={status}
          aria-pressed={only === status}
          onClick={() => {
            choose({ status: only === status ? null : status });
          }}
        >
          <strong>{count(status).toLocaleString("en")}</strong> {status}
          {/^(reg|imp)/.test(status) && count(status) !== 1 && "s"}
        </button>
      ))}
    </div>
  );
}

function Select({
  query,
  name,
  label,
  blank,
  values,
}: {
  query: URLSearchParams;
  name: string;
  label: string;
  blank: string;
  values: string[];
}): JSX.Element {
  return (
    <label class={query.has(name) ? "report-select chosen" : "report-select"}>
      <span class="quiet">{label}</span>
      <select
        name={name}
        value={query.get(name) ?? ""}
        onChange={(event) => {
          choose({ [name]: event.currentTarget.value });
        }}
      >
        <option value="">{blank}</option>
        {[...new Set([...values, ...query.getAll(name)])].filter(Boolean).map((value) => (
          <option key={value} value={value}>
            {paramText(value)}
          </option>
        ))}
      </select>
    </label>
  );
}

export function Filters({ query, rows }: Props): JSX.Element {
  const axes = useMemo(() => axesOf(rows), [rows]);
  // A filter that is set keeps its control, or nothing would show why rows are missing.
  const chosen = [...query.keys()].flatMap((key) =>
    key.startsWith(AXIS) ? key.slice(AXIS.length) : [],
  );
  const varying = [...axes].flatMap(([name, values]) => (values.length > 1 ? name : []));
  const [usual = "", ...groupings] = GROUPINGS.keys();
  return (
    <div class="row report-filters">
      <input
        type="search"
        aria-label="Search benchmarks"
        placeholder="Search benchmarks"
        value={query.get("q") ?? ""}
        onInput={(event) => {
          choose({ q: event.currentTarget.value }, true);
        }}
      />
      {[...new Set([...varying, ...chosen])].map((name) => (
        <Select
          key={name}
          query={query}
          name={AXIS + name}
          label={name}
          blank="any"
          values={axes.get(name) ?? []}
        />
      ))}
      <Select query={query} name="group" label="Group by" blank={usual} values={groupings} />
    </div>
  );
}
