import type { JSX } from "preact";
import { useApi } from "../api";
import { shortCommit } from "../format";
import type { Job } from "../types";
import { Await } from "../components/Await";
import { Badge } from "../components/Badge";

export function isActive(job: Job): boolean {
  return job.state === "held" || job.state === "queued" || job.state === "running";
}

export function jobTitle(job: Job): string {
  const title = job.title ?? job.head_branch ?? shortCommit(job.head);
  return job.pull === null ? title : `#${job.pull} ${title}`;
}

function Log({ job }: { job: Job }): JSX.Element {
  const log = useApi<string>(`/jobs/${job.id}/log`, () => isActive(job));
  // eslint-disable-next-line no-control-regex -- compilers colour their output
  const plain = (text: string): string => text.replace(/\x1b\[[0-9;]*[A-Za-z]/g, "");
  return (
    <Await loaded={log}>
      {(text) => <pre class="log">{plain(text) || "The log is empty."}</pre>}
    </Await>
  );
}

/** A job by itself: where it stands, why, and its log. */
export function JobStatus({ job }: { job: Job }): JSX.Element {
  return (
    <>
      <h1>{jobTitle(job)}</h1>
      <section class="card" aria-live="polite">
        <Badge word={job.state} />{" "}
        {job.progress
          ? `${job.progress.phase}, on ${job.runner ?? ""}`
          : (job.reason ?? job.summary)}
        {job.state === "queued" && job.reason === null && "Waiting for a runner."}
        {job.progress && <progress value={job.progress.fraction} aria-label="Progress" />}
      </section>
      <Log key={`${job.id} ${job.state}`} job={job} />
    </>
  );
}
