import type { JSX } from "preact";
import { Card } from "../components/Card";
import { changeText, countText, intervalText, shortCommit } from "../format";
import { compareLink, historyLink } from "../links";
import { ForgeLink } from "../project/ForgeLink";
import type { Job, Schemas } from "../types";

type Outcome = Schemas["Bisection"];

const PURPOSES = { ends: "The ends", search: "Search", confirm: "Confirm" };

function Step({ step, unit }: { step: Outcome["steps"][number]; unit?: string }): JSX.Element {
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
          {low !== null && high !== null && ` · ${intervalText(change ?? 0, [low, high])}`}
        </small>
      </div>
      {change !== null && <strong>{changeText(change, unit)}</strong>}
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
                  <a href={compareLink(job.project, commit)}>{subject}</a>
                  <small>
                    <code>{commit}</code> · {author}{" "}
                    <ForgeLink project={job.project} commit={commit} />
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
            <Step key={index} step={step} unit={outcome.unit} />
          ))}
        </ul>
      </Card>
    </>
  );
}
