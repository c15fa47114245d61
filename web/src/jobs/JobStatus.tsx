import "./jobs.css";
import type { JSX } from "preact";
import { Badge } from "../components/Badge";
import { Heading } from "../components/Heading";
import { Time } from "../components/Time";
import { shortCommit } from "../format";
import { jobLink, pullLink } from "../links";
import { ForgeLink } from "../project/ForgeLink";
import type { Job } from "../types";
import { Actions } from "./Actions";
import { Bisection } from "./Bisection";
import { Facts } from "./Facts";
import { Log } from "./Log";
import { NextStep } from "./NextStep";
import { Progress } from "./Progress";
import { hasReport, jobDuration, jobLine, jobTitle, ORIGINS } from "./words";

export { isActive, jobTitle } from "./words";

const BASES = { pair: "Base", bisect: "Good", list: "After", single: "", check: "" };
const HEADS = { pair: "Head", bisect: "Bad", list: "Up to", single: "Commit", check: "Branch" };

function side(name: string | null, branch: string | null): JSX.Element {
  if (name === null) return <>The head's parent</>;
  return (
    <>
      <code>{shortCommit(name)}</code> {branch !== name && !branch?.includes(":") && branch}
    </>
  );
}

/** A job by itself: where it stands, why, and its log. The caller keeps `job` fresh. */
export function JobStatus({ job, onChange }: { job: Job; onChange?: () => void }): JSX.Element {
  const output = job.reason?.split("\n").slice(1).join("\n");
  const below = (
    <>
      Job {job.id} · {ORIGINS[job.origin]} · <Time at={job.created} />{" "}
      {job.pull !== null && <ForgeLink project={job.project} pull={job.pull} />}
    </>
  );
  return (
    <div class="stack">
      <Heading title={jobTitle(job)} below={below}>
        {hasReport(job) && (
          <a class="button" href={jobLink(job.project, job.id)}>
            Report
          </a>
        )}
        {job.state === "cancelled" &&
          job.origin === "pull_request" &&
          job.reason?.match(/superseded|replaces/) && (
            <a class="button" href={pullLink(job.project, job.pull ?? 0)}>
              Newest report
            </a>
          )}
        <Actions job={job} onChange={onChange} />
      </Heading>
      <section class="card padded stack">
        <p class="row job-line" aria-live="polite">
          <Badge word={job.conclusion ?? job.state} />
          <strong>{jobLine(job)}</strong>
        </p>
        {output && <pre>{output}</pre>}
        <NextStep job={job} />
        <Progress job={job} />
        <Facts
          facts={{
            [BASES[job.kind]]:
              (job.kind === "pair" || job.base !== null) && side(job.base, job.base_branch),
            [HEADS[job.kind]]: (
              <>
                {side(job.head, job.head_branch)} {job.untrusted && <span class="badge">fork</span>}
              </>
            ),
            "Only benchmarks": job.filter && <code>{job.filter}</code>,
            Testbed: job.testbed,
            [job.in_ci ? "CI job" : "Runner"]: job.state !== "queued" && job.runner,
            Attempt: job.attempt > 1 && job.attempt,
            [job.finished === null ? "Running for" : "Took"]: jobDuration(job),
          }}
        />
      </section>
      {job.outcome && <Bisection job={job} outcome={job.outcome} />}
      <Log key={job.id} job={job} />
    </div>
  );
}
