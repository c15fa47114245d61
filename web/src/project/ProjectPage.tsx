import "./project.css";
import type { JSX } from "preact";
import { useApi } from "../api";
import { Trends } from "../benchmark/Trends";
import { Await } from "../components/Await";
import { Card } from "../components/Card";
import { Heading } from "../components/Heading";
import { countText } from "../format";
import { useQueue } from "../jobs/queue";
import { address, useQuery } from "../router";
import { useCanRun } from "../session";
import { MeasureNow } from "./Measure";
import { Setup } from "./Setup";
import { type Branch, CommitList, PullList, type Pulls } from "./Verdicts";

const PULLS = 10;
const COMMITS = 5;

export function ProjectPage({ name }: { name: string }): JSX.Element {
  const root = `/projects/${name}`;
  const query = useQuery();
  const canRun = useCanRun(name);
  const pulls = useApi<Pulls>(
    address(`${root}/pulls`, { limit: PULLS, cursor: query.get("cursor") }),
  );
  const branch = useApi<Branch>(
    address(`${root}/verdicts`, { limit: COMMITS, branch: query.get("branch") }),
  );
  const queued = useQueue(root, () => {
    pulls.reload();
    branch.reload();
  });
  const queue = queued.state === "ready" ? queued.value.jobs : [];
  const isEmpty =
    query.size === 0 &&
    pulls.state === "ready" &&
    pulls.value.pulls.length === 0 &&
    branch.state === "ready" &&
    branch.value.commits.length === 0;
  return (
    <div class="stack">
      <Heading title={name}>
        {queue.length > 0 && (
          <a class="button" href={`${root}/jobs`}>
            {countText(queue.length, "job")} in the queue
          </a>
        )}
        {canRun && !isEmpty && branch.state === "ready" && (
          <MeasureNow project={name} branch={branch.value.branch} />
        )}
      </Heading>
      {isEmpty ? (
        <Setup
          project={name}
          branch={branch.value.branch}
          testbeds={queued.state === "ready" ? (queued.value.testbeds ?? []) : []}
        />
      ) : (
        <>
          <div class="columns">
            <Card title="Open pull requests">
              <Await loaded={pulls}>
                {(value) => <PullList project={name} value={value} queue={queue} />}
              </Await>
            </Card>
            <Card
              title={
                branch.state === "ready" ? `Latest on ${branch.value.branch}` : "Latest commits"
              }
            >
              <Await loaded={branch}>
                {(value) => <CommitList project={name} value={value} queue={queue} />}
              </Await>
            </Card>
          </div>
          <Trends project={name} />
        </>
      )}
    </div>
  );
}
