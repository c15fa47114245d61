import "./project.css";
import type { JSX } from "preact";
import { useApi } from "../api";
import { Trends } from "../benchmark/Trends";
import { Await } from "../components/Await";
import { Card } from "../components/Card";
import { Command } from "../components/Command";
import { Empty } from "../components/Empty";
import { Heading } from "../components/Heading";
import { countText } from "../format";
import { useQueue } from "../jobs/queue";
import { address, useQuery } from "../router";
import { useIsAdmin, useSession } from "../session";
import { type Branch, CommitList, PullList, type Pulls } from "./Verdicts";

const PULLS = 10;
const COMMITS = 5;

function FirstSteps({ name }: { name: string }): JSX.Element {
  const { url } = useSession();
  return (
    <Empty title="Nothing to show here yet">
      <p>
        In a checkout of the default branch, with an upload token in $KERNELPACE_TOKEN, send a
        benchmark tool's results:
      </p>
      <Command text={`kernelpace upload --server ${url} --project ${name} results.json`} />
      {useIsAdmin(name) && (
        <p class="first-steps">
          To have each pull request measured,{" "}
          <a href={`/projects/${name}/settings`}>add the webhook</a> and{" "}
          <a href="/runners">start a runner</a>.
        </p>
      )}
    </Empty>
  );
}

export function ProjectPage({ name }: { name: string }): JSX.Element {
  const root = `/projects/${name}`;
  const query = useQuery();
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
      </Heading>
      {isEmpty ? (
        <FirstSteps name={name} />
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
