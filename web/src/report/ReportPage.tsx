import "./report.css";
import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import { useApi } from "../api";
import { Await } from "../components/Await";
import { isActive, JobStatus, jobTitle } from "../jobs/JobStatus";
import { shortCommit } from "../format";
import { Commits } from "./Commits";
import { Environment } from "./Environment";
import { Rows } from "./Rows";
import { Counts, Summary, Warnings } from "./Summary";
import type { Job, Outcome, Report, Status } from "../types";

function Title({ text }: { text: string }): JSX.Element {
  useEffect(() => {
    document.title = `${text} · kernelpace`;
  }, [text]);
  return <h1>{text}</h1>;
}

/** A pull request's title comes with its job. */
function JobTitle({ id, otherwise }: { id: number; otherwise: string }): JSX.Element {
  const job = useApi<Job>(`/jobs/${id}`);
  return (
    <Title
      text={job.state === "ready" && job.value.pull !== null ? jobTitle(job.value) : otherwise}
    />
  );
}

interface SectionProps {
  report: Report;
  section: Outcome;
  only: Status | null;
  project: string;
}

function Section({ report, section, only, project }: SectionProps): JSX.Element {
  const rows = report.benchmarks.filter(
    (row) => row.testbed === section.testbed && row.evidence === section.evidence,
  );
  return (
    <section>
      {report.sections && <Summary report={section} />}
      <Rows rows={rows} only={only} />
      <Environment base={section.base} head={section.head} />
      {section.job !== undefined && (
        <p>
          <a href={`/projects/${project}/jobs/${section.job}/log`}>The log of job {section.job}</a>
        </p>
      )}
    </section>
  );
}

function ReportView({ report, project }: { report: Report; project: string }): JSX.Element {
  const [only, setOnly] = useState<Status | null>(null);
  const title = report.head.subject ?? shortCommit(report.head.commit);
  return (
    <>
      {report.job === undefined ? (
        <Title text={title} />
      ) : (
        <JobTitle id={report.job} otherwise={title} />
      )}
      <Summary report={report} />
      <Warnings warnings={report.warnings} />
      <Counts counts={report.counts} only={only} onChoose={setOnly} />
      {(report.sections ?? [report]).map((section, index) => (
        <Section key={index} report={report} section={section} only={only} project={project} />
      ))}
      <Commits report={report} project={project} />
    </>
  );
}

/** A report's route answers with its job until there is a report. */
export function ReportPage({ path, project }: { path: string; project: string }): JSX.Element {
  const loaded = useApi<Report | Job>(path, (reply) => "state" in reply && isActive(reply));
  return (
    <Await loaded={loaded}>
      {(reply) =>
        "state" in reply ? (
          <JobStatus job={reply} />
        ) : (
          <ReportView report={reply} project={project} />
        )
      }
    </Await>
  );
}
