import type { JSX } from "preact";
import type { Job } from "../types";

export function Progress({ job }: { job: Job }): JSX.Element | null {
  if (!job.progress) return null;
  return (
    <span class="job-progress">
      <progress value={job.progress.fraction} aria-label={`Progress of job ${job.id}`} />
      <small class="number">{Math.floor(100 * job.progress.fraction)}%</small>
    </span>
  );
}
