import type { JSX } from "preact";
import { API, useApi } from "../api";
import { Await } from "../components/Await";
import { Badge } from "../components/Badge";
import { isActive, jobTitle } from "../jobs/JobStatus";
import type { Job } from "../types";

interface JobList {
  jobs: Job[];
  next: number | null;
}

export function ProjectPage({ name }: { name: string }): JSX.Element {
  const loaded = useApi<JobList>(`/projects/${name}/jobs${location.search}`, (list) =>
    list.jobs.some(isActive),
  );
  return (
    <Await loaded={loaded}>
      {({ jobs, next }) => (
        <>
          <h1>Jobs</h1>
          <ul class="list">
            {jobs.map((job) => (
              <li key={job.id}>
                <Badge word={job.conclusion ?? job.state} />
                <a href={`/projects/${name}/jobs/${job.id}`}>{jobTitle(job)}</a>
                <span class="quiet">{job.summary ?? job.progress?.phase ?? job.reason}</span>
                <time dateTime={job.created}>{new Date(job.created).toLocaleString()}</time>
              </li>
            ))}
          </ul>
          {jobs.length === 0 && (
            <p class="quiet">
              No jobs. They come from the webhook at{" "}
              <code>{`${API}/projects/${name}/webhook`}</code>.
            </p>
          )}
          {next !== null && <a href={`?cursor=${next}`}>Older jobs</a>}
        </>
      )}
    </Await>
  );
}
