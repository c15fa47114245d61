import type { ComponentChildren, JSX } from "preact";
import { Badge } from "../components/Badge";
import { Time } from "../components/Time";
import { sentence } from "../format";
import { jobLink } from "../links";
import type { Job } from "../types";
import { Progress } from "./Progress";
import { jobDuration, jobLine, jobTitle, ORIGINS } from "./words";

interface Props {
  job: Job;
  withProject?: boolean;
  /** Its turn among the queued. */
  place?: number;
  children?: ComponentChildren;
}

export function JobRow({ job, withProject, place, children }: Props): JSX.Element {
  const facts = [
    place !== undefined && (place === 1 ? "Next" : `Place ${place}`),
    withProject && job.project,
    `Job ${job.id}`,
    ORIGINS[job.origin],
    job.filter !== null && `only ${job.filter}`,
    job.state === "queued" ? job.testbed : (job.runner ?? job.testbed),
    jobDuration(job),
  ];
  return (
    <li class="job-row">
      <span class="job-state">
        <Badge word={job.conclusion ?? job.state} />
      </span>
      <div class="grow">
        <a href={jobLink(job.project, job.id)}>{jobTitle(job)}</a>{" "}
        <span>{sentence(jobLine(job))}</span>
        <small>
          {facts.filter(Boolean).join(" · ")} · <Time at={job.finished ?? job.created} />
        </small>
      </div>
      <Progress job={job} />
      {children}
    </li>
  );
}
