import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import { useApi } from "../api";
import { Await } from "../components/Await";
import { isActive, JobStatus, jobTitle } from "../components/JobStatus";
import { Environment } from "../report/Environment";
import { Rows } from "../report/Rows";
import { Counts, Summary, Warnings } from "../report/Summary";
import type { Job, Report, Status } from "../types";

function ReportView({ report }: { report: Report }): JSX.Element {
  const [only, setOnly] = useState<Status | null>(null);
  const job = useApi<Job>(`/jobs/${report.job}`);
  const title =
    job.state === "ready" && job.value.pull !== null ? jobTitle(job.value) : report.head.subject;
  useEffect(() => {
    document.title = `${title} · kernelpace`;
  }, [title]);
  return (
    <>
      <h1>{title}</h1>
      <Summary report={report} />
      <Warnings warnings={report.warnings} />
      <Counts counts={report.counts} only={only} onChoose={setOnly} />
      <Rows rows={report.benchmarks} only={only} />
      <Environment base={report.base} head={report.head} />
      {job.state === "ready" && (
        <p>
          <a href={`/projects/${job.value.project}/jobs/${report.job}/log`}>
            The log of job {report.job}
          </a>
        </p>
      )}
    </>
  );
}

/** A report's route answers with its job until there is a report. */
export function ReportPage({ path }: { path: string }): JSX.Element {
  const loaded = useApi<Report | Job>(path, (reply) => "state" in reply && isActive(reply));
  return (
    <Await loaded={loaded}>
      {(reply) => ("state" in reply ? <JobStatus job={reply} /> : <ReportView report={reply} />)}
    </Await>
  );
}
