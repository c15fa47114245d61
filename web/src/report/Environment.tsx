import type { JSX } from "preact";
import type { Facts } from "./types";

interface Props {
  title: string;
  base: Facts;
  head: Facts;
}

/** The keys, with those that differ first. A key on one side only is no difference. */
function keysOf(base: Facts, head: Facts): [string[], string[]] {
  const keys = Object.keys({ ...base, ...head }).sort();
  const differs = (key: string): boolean => key in base && key in head && base[key] !== head[key];
  return [keys.filter(differs), keys.filter((key) => !differs(key))];
}

export function SideBySide({ title, base, head }: Props): JSX.Element {
  const [differing, others] = keysOf(base, head);
  return (
    <table class="report-facts">
      <thead>
        <tr>
          <th>{title}</th>
          <th>Base</th>
          <th>Head</th>
        </tr>
      </thead>
      <tbody>
        {[...differing, ...others].map((key, index) => (
          <tr key={key} class={index < differing.length ? "differs" : ""}>
            <th scope="row">
              {key} {index < differing.length && <span title="differs">≠</span>}
            </th>
            <td>{base[key] ?? "–"}</td>
            <td>{head[key] ?? "–"}</td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}

export function Environment({ title, base, head }: Props): JSX.Element {
  const [differing, others] = keysOf(base, head);
  const count = differing.length + others.length;
  if (count === 0) return <p class="quiet">{title}: nothing was recorded.</p>;
  return (
    <details>
      <summary>
        <b>{title}</b>{" "}
        <small>
          {differing.length || "none"} of {count} facts{" "}
          {differing.length === 1 ? "differs" : "differ"}
        </small>
      </summary>
      <SideBySide title="Fact" base={base} head={head} />
    </details>
  );
}
