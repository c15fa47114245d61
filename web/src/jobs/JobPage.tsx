import type { JSX } from "preact";
import { useApi } from "../api";
import { Await } from "../components/Await";
import { isActive, JobStatus } from "./JobStatus";
import type { Job } from "../types";
import { ReportPage } from "../report/ReportPage";

export function JobPage({ id, logOnly }: { id: number; logOnly: boolean }): JSX.Element {
  const loaded = useApi<Job>(`/jobs/${id}`, isActive);
  return (
    <Await loaded={loaded}>
      {(job) =>
        job.state === "done" && !logOnly ? (
          <ReportPage path={`/jobs/${id}/report`} project={job.project} />
        ) : (
          <JobStatus job={job} />
        )
      }
    </Await>
  );
}
