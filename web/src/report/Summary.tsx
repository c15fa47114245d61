import type { JSX } from "preact";
import { Badge } from "../components/Badge";
import { factorText, percentText, shortCommit } from "../format";
import { STATUSES, type Outcome, type Run, type Status, type Warning } from "../types";

function Commit({ run }: { run: Run | null }): JSX.Element {
  if (run === null) return <>nothing</>;
  return (
    <code title={run.subject ?? ""}>
      {run.branch !== null && `${run.branch} `}
      {shortCommit(run.commit)}
    </code>
  );
}

function setting({ evidence, testbed, measuring_s }: Outcome): string {
  const place =
    testbed === null ? " on several testbeds" : testbed === "unknown" ? "" : ` on ${testbed}`;
  if (evidence === "paired") return `Paired${place} in ${measuring_s.toFixed(1)} s`;
  return `${evidence === "mixed" ? "Partly paired" : "Unpaired"}${place}`;
}

export function Summary({ report }: { report: Outcome }): JSX.Element {
  const worse = report.impact < 0;
  return (
    <section class={`card summary ${report.conclusion}`}>
      <div>
        <h2>
          <Badge word={report.conclusion} /> {report.summary}
        </h2>
        <p>
          Comparing <Commit run={report.head} /> with <Commit run={report.base} />
        </p>
        <p class="quiet">
          {setting(report)}
          {report.filter !== null && `, only ${report.filter}`}
        </p>
      </div>
      {report.impact !== 0 && (
        <p class={`impact ${worse ? "regression" : "improvement"}`}>
          <strong>{percentText(report.impact)}</strong>
          <span class="quiet">
            {worse ? "worst regression" : "best improvement"} {factorText(report.impact)}
          </span>
          <small>geomean {percentText(report.geomean)}</small>
        </p>
      )}
    </section>
  );
}

/** A message's later lines are a program's output. */
export function Warnings({ warnings }: { warnings: Warning[] }): JSX.Element {
  return (
    <>
      {warnings.map((warning, index) => {
        const [first, ...output] = warning.message.split("\n");
        return (
          <div class="notice" key={index}>
            <strong>Warning{warning.testbed !== undefined && ` on ${warning.testbed}`}.</strong>{" "}
            {first} <code class="quiet">{warning.code}</code>
            {warning.fields?.map((field) => (
              <div key={field.key}>
                <code>{field.key}</code>: {field.base} → {field.head}
              </div>
            ))}
            {output.length > 0 && <pre>{output.join("\n")}</pre>}
          </div>
        );
      })}
    </>
  );
}

interface CountsProps {
  counts: Record<Status, number>;
  only: Status | null;
  onChoose: (status: Status | null) => void;
}

export function Counts({ counts, only, onChoose }: CountsProps): JSX.Element {
  return (
    <div class="counts" role="group" aria-label="Show only">
      {STATUSES.filter((status) => counts[status] > 0).map((status) => (
        <button
          key={status}
          class={status}
          aria-pressed={only === status}
          onClick={() => {
            onChoose(only === status ? null : status);
          }}
        >
          <strong>{counts[status]}</strong> {status}
        </button>
      ))}
    </div>
  );
}
