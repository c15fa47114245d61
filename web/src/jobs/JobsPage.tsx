import type { JSX } from "preact";
import { useApi } from "../api";
import { Await } from "../components/Await";
import { Card } from "../components/Card";
import { Heading } from "../components/Heading";
import { Backfill } from "../project/Measure";
import { address, here, useQuery } from "../router";
import { useCanRun, useSession } from "../session";
import type { Reply } from "../types";
import { Actions } from "./Actions";
import { JobRow } from "./JobRow";
import { type Queue, useQueue } from "./queue";
import { isActive } from "./words";

const FILTERS = { "": "All", done: "Done", failed: "Could not run", cancelled: "Cancelled" };
const PAGE = 30;

function Waiting({
  queue,
  everywhere,
  reload,
}: {
  queue: Queue;
  everywhere: boolean;
  reload: () => void;
}): JSX.Element {
  if (queue.jobs.length === 0) return <p class="padded quiet">Nothing is running or waiting.</p>;
  const queued = queue.jobs.filter(({ state }) => state === "queued");
  return (
    <ol class="list">
      {queue.jobs.map((job) => (
        <JobRow
          key={job.id}
          job={job}
          withProject={everywhere}
          place={job.state === "queued" ? queued.indexOf(job) + 1 : undefined}
        >
          <Actions job={job} onChange={reload} />
        </JobRow>
      ))}
      {queue.more && <li class="quiet">More jobs wait behind these.</li>}
    </ol>
  );
}

/** One project's jobs, or without one, those of all that the viewer may read. */
export function JobsPage({ project }: { project?: string }): JSX.Element {
  const root = project === undefined ? "" : `/projects/${project}`;
  const query = useQuery();
  const { token } = useSession();
  const canRun = useCanRun(project ?? "");
  const [state, cursor] = [query.get("state") ?? "", query.get("cursor")];
  const recent = useApi<Reply<"listJobs">>(
    address(`${root}/jobs`, { state, cursor, pull: query.get("pull"), limit: PAGE }),
  );
  const queue = useQueue(root, recent.reload);
  const pull = query.get("pull");
  const filters = (
    <nav class="segments" aria-label="State">
      {Object.entries(FILTERS).map(([value, title]) => (
        <a
          key={value}
          href={here({ state: value, cursor: null })}
          aria-current={value === state || undefined}
        >
          {title}
        </a>
      ))}
      {pull !== null && (
        <a href={here({ pull: null, cursor: null })} aria-current title="Show every job">
          Only #{pull} ✕
        </a>
      )}
    </nav>
  );
  return (
    <div class="stack">
      <Heading
        title="Jobs"
        below="Each runner takes the first job for its testbed. Pushes go last, since people wait for the others."
      >
        {token && project !== undefined && (
          <a class="button" href="/runners">
            Runners
          </a>
        )}
      </Heading>
      <Card title="Queue">
        <Await loaded={queue}>
          {(value) => <Waiting queue={value} everywhere={!root} reload={queue.reload} />}
        </Await>
      </Card>
      <Card title="Recent jobs" aside={filters}>
        <Await loaded={recent}>
          {({ jobs, next }) => (
            <ul class="list">
              {jobs
                .filter((job) => !isActive(job))
                .map((job) => (
                  <JobRow key={job.id} job={job} withProject={!root} />
                ))}
              {jobs.every(isActive) && (
                <li class="quiet">
                  {next === null ? "None yet." : "The newest are all in the queue."}
                </li>
              )}
              {(cursor !== null || next !== null) && (
                <li>
                  {cursor !== null && <a href={here({ cursor: null })}>Newest jobs</a>}
                  {next !== null && <a href={here({ cursor: next })}>Older jobs</a>}
                </li>
              )}
            </ul>
          )}
        </Await>
      </Card>
      {canRun && project !== undefined && (
        <Card title="Measure earlier commits">
          <Backfill project={project} onQueued={queue.reload} />
        </Card>
      )}
    </div>
  );
}
