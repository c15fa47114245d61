import type { JSX } from "preact";
import { useApi } from "../api";
import { Await } from "../components/Await";
import { jobLink } from "../links";
import { ReportPage } from "../report/ReportPage";
import type { Job } from "../types";
import { Actions } from "./Actions";
import { JobStatus } from "./JobStatus";
import { hasReport, isActive, jobDuration } from "./words";

function Finished({ job }: { job: Job }): JSX.Element {
  return (
    <div class="stack">
      <div class="row job-strip">
        <span class="quiet spacer">
          Job {job.id} took {jobDuration(job)} on {job.runner}
        </span>
        <a class="button" href={`${jobLink(job.project, job.id)}/log`}>
          Log
        </a>
        <Actions job={job} />
      </div>
      <div>
        <ReportPage path={`/jobs/${job.id}/report`} project={job.project} />
      </div>
    </div>
  );
}

export function JobPage({ id, logOnly }: { id: number; logOnly: boolean }): JSX.Element {
  const loaded = useApi<Job>(`/jobs/${id}`, isActive);
  return (
    <Await loaded={loaded}>
      {(job) =>
        hasReport(job) && !logOnly ? (
          <Finished job={job} />
        ) : (
          <JobStatus job={job} onChange={loaded.reload} />
        )
      }
    </Await>
  );
}
