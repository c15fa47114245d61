import type { JSX } from "preact";
import { Badge } from "../components/Badge";
import { Name } from "../components/Name";
import { changeText, valueText } from "../format";
import { address } from "../router";
import type { Outcome } from "../types";
import { Acknowledge, type Acting } from "./Acknowledge";
import { MeasureAll } from "./MeasureAll";
import { certainty } from "./notes";
import { rowKey, toneOf } from "./view";

function setting({
  evidence,
  testbed,
  measuring_s,
  filter,
  simulated,
  all_unaffected,
}: Outcome): string {
  const place =
    testbed === null ? " on several testbeds" : testbed === "unknown" ? "" : ` on ${testbed}`;
  const how = all_unaffected
    ? `The change reaches no benchmark${place}`
    : evidence === "paired"
      ? `${simulated ? "Simulated once a side" : "Paired"}${place} in ${measuring_s.toFixed(1)} s`
      : `${evidence === "mixed" ? "Partly paired" : "Unpaired"}${place}`;
  return filter === null ? how : `${how}, only ${filter}`;
}

/** The row that the impact comes from: what changed, by how much, and how sure that is. */
function Impact({ report }: Pick<Acting, "report">): JSX.Element | null {
  if (report.impact === 0) return null;
  const status = report.impact < 0 ? "regression" : "improvement";
  const row = report.benchmarks.find(
    (each) => each.status === status && each.change === report.impact,
  );
  const [factor, word] = changeText(report.impact, report.impact_unit).split(" ");
  const query = new URLSearchParams(location.search);
  const range = Object.fromEntries(["base", "head", "within"].map((key) => [key, query.get(key)]));
  return (
    <div class={`report-impact ${row ? toneOf(row) : status}`}>
      <p class="figure">
        <strong>{factor}</strong>
        <span>{word}</span>
      </p>
      <div>
        <small>{report.impact < 0 ? "Worst regression" : "Best improvement"}</small>
        {row && (
          <>
            <a href={address(location.pathname, { ...range, row: rowKey(row) })}>
              <Name name={row.name} />
            </a>
            <p>
              <b class="number">
                {valueText(row.base, row.unit)} → {valueText(row.head, row.unit)}
              </b>{" "}
              <span class="quiet">{certainty(row)}</span>
            </p>
            {row.cause !== undefined && <p>{row.cause}</p>}
          </>
        )}
      </div>
    </div>
  );
}

export function Summary(acting: Acting): JSX.Element {
  const { report } = acting;
  const compared = report.benchmarks.find((row) => row.change !== null);
  return (
    <section class={`card report-summary ${report.conclusion}`} aria-label="Verdict">
      <header>
        <div>
          <h2>
            <Badge word={report.conclusion} /> {report.summary}
          </h2>
          <small>
            {setting(report)}
            {compared &&
              ` · geometric mean of all changes ${changeText(report.geomean, report.impact_unit ?? compared.unit)}`}
          </small>
        </div>
        <MeasureAll {...acting} />
        <Acknowledge {...acting} />
      </header>
      <Impact report={report} />
      {report.acknowledgements.map(({ id, cause_code, by, reason }) => (
        <p key={id} class="notice">
          {by} acknowledged “{cause_code.replaceAll("_", " ")}”: {reason}
        </p>
      ))}
      {report.sections && (
        <ul class="list">
          {report.sections.map((section, index) => (
            <li key={index}>
              <Badge word={section.conclusion} />
              <span class="grow">{section.summary}</span>
              <small>{setting(section)}</small>
            </li>
          ))}
        </ul>
      )}
    </section>
  );
}
