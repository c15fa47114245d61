// A job in words.
import { shortCommit } from "../format";
import type { Job } from "../types";

export const ORIGINS: Record<Job["origin"], string> = {
  pull_request: "Pull request",
  merge_queue: "Merge queue",
  push: "Push",
  drift: "Drift",
  backfill: "Backfill",
  api: "On request",
};

export function isActive(job: Job): boolean {
  return job.state === "held" || job.state === "queued" || job.state === "running";
}

export function hasReport(job: Job): boolean {
  return job.state === "done" && (job.kind === "pair" || job.kind === "single");
}

export function jobTitle(job: Job): string {
  if (job.benchmark !== undefined) return `Bisect ${job.benchmark}`;
  const head = job.head_branch ?? shortCommit(job.head);
  const title =
    job.title ??
    (job.origin === "api" && job.base !== null ? `${head} against ${shortCommit(job.base)}` : head);
  return job.pull === null ? title : `#${job.pull} ${title}`;
}

/** Where it stands, in one line. */
export function jobLine(job: Job): string {
  return job.progress?.phase ?? job.summary ?? job.reason?.split("\n")[0] ?? "waiting for a runner";
}

/** How long it has run, or ran; null if it has not started. */
export function jobDuration(job: Job): string | null {
  if (job.started === null || job.state === "queued") return null;
  const end = job.finished === null ? Date.now() : Date.parse(job.finished);
  const seconds = Math.max(0, Math.round((end - Date.parse(job.started)) / 1000));
  const minutes = Math.floor(seconds / 60);
  if (minutes < 1) return `${seconds} s`;
  return minutes < 60
    ? `${minutes} min ${seconds % 60} s`
    : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}
