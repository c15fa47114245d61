import type { JSX } from "preact";
import { Card } from "../components/Card";
import { countText, percentText, shortCommit } from "../format";
import { historyLink } from "../links";
import type { Job, Schemas } from "../types";

type Outcome = Schemas["Bisection"];

const PURPOSES = { ends: "The ends", search: "Search", confirm: "Confirm" };

function Step({ step }: { step: Outcome["steps"][number] }): JSX.Element {
  const { change, low, high } = step;
  return (
    <li class="job-row">
      <span class="job-state">
        <span class={`badge ${step.side === "unclear" ? "inconclusive" : ""}`}>{step.side}</span>
      </span>
      <div class="grow">
        <code>{shortCommit(step.commit)}</code> {step.subject}
        <small>
          {PURPOSES[step.purpose]} · against {shortCommit(step.base)} ·{" "}
          {step.reason ?? countText(step.pairs, "pair")}
          {low !== null && high !== null && ` · ${percentText(low)} to ${percentText(high)}`}
        </small>
      </div>
      {change !== null && <strong>{percentText(change)}</strong>}
    </li>
  );
}

/** What a bisection found, and the measurements that it rests on. */
export function Bisection({ job, outcome }: { job: Job; outcome: Outcome }): JSX.Element {
  const { suite, instrument, benchmark: name } = outcome;
  const history = historyLink(job.project, { name, suite, instrument, testbed: job.testbed });
  return (
    <>
      {outcome.suspects.length > 0 && (
        <Card
          title={outcome.result === "found" ? "The commit" : "The commits in question"}
          aside={<a href={history}>History</a>}
        >
          <ul class="list">
            {outcome.suspects.map(({ commit, subject, author }) => (
              <li key={commit} class="job-row">
                <div class="grow">
                  <strong>{subject}</strong>
                  <small>
                    <code>{commit}</code> · {author}
                  </small>
                </div>
              </li>
            ))}
          </ul>
        </Card>
      )}
      <Card
        title="Steps"
        aside={<span class="quiet">among {countText(outcome.searched, "commit")}</span>}
      >
        <ul class="list">
          {outcome.steps.map((step, index) => (
            <Step key={index} step={step} />
          ))}
        </ul>
      </Card>
    </>
  );
}
