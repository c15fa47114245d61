// The part of a branch's history that a page shows, as `since` and `until` in its address.
import type { JSX } from "preact";
import { useApi } from "../api";
import { here, navigate, type Query, useQuery } from "../router";
import { readForm } from "../settings/fields";
import type { Reply } from "../types";

const SPANS = new Map([
  ["30d", "30 days"],
  ["90d", "90 days"],
  ["365d", "Year"],
  ["all", "All"],
]);

export function rangeOf(query: URLSearchParams, usual = "365d"): Query {
  return { since: query.get("since") ?? usual, until: query.get("until") };
}

export function Range({ project, usual }: { project: string; usual?: string }): JSX.Element {
  const query = useQuery();
  const since = String(rangeOf(query, usual).since);
  const refs = useApi<Reply<"listRefs">>(`/projects/${project}/refs?limit=200`);
  const at = (range: Query): string => here({ ...range, cursor: null, from: null, to: null });
  const field = (name: string, label: string, value: string | null): JSX.Element => (
    <label class="choice">
      <span class="quiet">{label}</span>
      <input
        name={name}
        list="range-refs"
        placeholder="Tag or date"
        autocomplete="off"
        defaultValue={value ?? ""}
      />
    </label>
  );
  return (
    <form
      key={`${since} ${query.get("until") ?? ""}`}
      class="row range"
      onSubmit={(event) => {
        const value = readForm(event);
        navigate(at({ since: value("since"), until: value("until") }));
      }}
    >
      <nav class="segments" aria-label="Range">
        {[...SPANS].map(([span, title]) => (
          <a
            key={span}
            href={at({ since: span, until: null })}
            aria-current={span === since || undefined}
          >
            {title}
          </a>
        ))}
      </nav>
      {field("since", "Since", SPANS.has(since) ? null : since)}
      {field("until", "Until", query.get("until"))}
      <datalist id="range-refs">
        {refs.state === "ready" &&
          Object.keys(refs.value.refs).map((ref) => <option key={ref} value={ref} />)}
      </datalist>
      <button>Show</button>
    </form>
  );
}
