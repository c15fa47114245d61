import "./report.css";
import type { JSX } from "preact";
import { API, useApi } from "../api";
import { Await, Problem } from "../components/Await";
import { Heading } from "../components/Heading";
import { shortCommit } from "../format";
import { JobStatus, jobTitle } from "../jobs/JobStatus";
import { jobLink } from "../links";
import type { Job, Schemas } from "../types";
import { Benchmarks } from "./Benchmarks";
import { Commits } from "./Commits";
import { Environment } from "./Environment";
import { Kernels } from "./Kernels";
import { sourceOf, useReport, type Source } from "./source";
import { Summary } from "./Summary";
import type { Report } from "./types";
import { Warnings } from "./Warnings";

interface Props {
  report: Report;
  source: Source;
}

function Ref({ run }: { run: Schemas["Side"] }): JSX.Element {
  return (
    <code class="report-ref" title={run.subject ?? ""}>
      {run.branch !== null && <b>{run.branch} </b>}
      {shortCommit(run.commit)}
    </code>
  );
}

/** A pull request's title comes with its job. */
function Top({ report, source }: Props): JSX.Element {
  const job = useApi<Job>(report.job === undefined ? null : `/jobs/${report.job}`);
  const { head } = report;
  const sides = (report.sections ?? [report]).flatMap(({ base }) => base ?? []);
  const bases = [...new Map(sides.map((side) => [side.commit, side])).values()];
  const title =
    job.state === "ready" && job.value.pull !== null
      ? jobTitle(job.value)
      : (head.subject ?? head.branch ?? shortCommit(head.commit));
  const file = `${source.project}-${shortCommit(head.commit)}`;
  return (
    <Heading
      title={title}
      below={
        <>
          Comparing <Ref run={head} /> with {bases.length === 0 && "nothing"}
          {bases.map((base, index) => (
            <span key={base.commit}>
              {index > 0 && " and "}
              <Ref run={base} />
            </span>
          ))}
        </>
      }
    >
      <span class="quiet">Export</span>
      <a class="button" href={API + source.pinned(report, "csv")} download={`${file}.csv`}>
        CSV
      </a>
      <a class="button" href={API + source.pinned(report, "markdown")} download={`${file}.md`}>
        Markdown
      </a>
    </Heading>
  );
}

function Settings({ report, source }: Props): JSX.Element {
  return (
    <div class="stack">
      {(report.sections ?? [report]).map(({ base, head, testbed, job }, index) => (
        <section key={index} class="card padded report-setting">
          <Environment
            title={report.sections ? `Environment on ${testbed ?? ""}` : "Environment"}
            base={base?.environment ?? {}}
            head={head.environment}
          />
          {job !== undefined && (
            <a href={`${jobLink(source.project, job)}/log`}>The log of job {job}</a>
          )}
        </section>
      ))}
    </div>
  );
}

/** `path` is the report's API route. The parts go from the verdict to its causes to its setting. */
export function ReportPage({ path, project }: { path: string; project: string }): JSX.Element {
  const source = sourceOf(path, project);
  const { loaded, trouble } = useReport(source);
  return (
    <Await loaded={loaded}>
      {(reply) =>
        "state" in reply ? (
          <JobStatus job={reply} onChange={loaded.reload} />
        ) : (
          <div class="stack">
            <Top report={reply} source={source} />
            <Summary report={reply} source={source} reload={loaded.reload} />
            <Warnings warnings={reply.warnings} />
            {trouble !== null && (
              <Problem message={`only the first rows came: ${trouble}`} retry={loaded.reload} />
            )}
            <Benchmarks report={reply} source={source} reload={loaded.reload} />
            <Kernels report={reply} />
            <Commits report={reply} project={project} />
            <Settings report={reply} source={source} />
          </div>
        )
      }
    </Await>
  );
}
