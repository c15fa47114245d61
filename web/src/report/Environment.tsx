import type { JSX } from "preact";
import type { Run } from "../types";

export function Environment({ base, head }: { base: Run | null; head: Run }): JSX.Element {
  const before = base?.environment ?? {};
  const keys = Object.keys({ ...before, ...head.environment }).sort();
  return (
    <details class="card">
      <summary>Environment</summary>
      <dl class="environment">
        {keys.map((key) => {
          const [was, is] = [before[key], head.environment[key]];
          return (
            <div key={key}>
              <dt>{key}</dt>
              <dd>{was === is ? is : `base: ${was ?? "none"}, head: ${is ?? "none"}`}</dd>
            </div>
          );
        })}
      </dl>
    </details>
  );
}
