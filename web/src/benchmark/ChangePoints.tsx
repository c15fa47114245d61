import type { JSX } from "preact";
import { useApi } from "../api";
import { Await } from "../components/Await";
import { Card } from "../components/Card";
import { Empty } from "../components/Empty";
import { Name } from "../components/Name";
import { Time } from "../components/Time";
import { countText, valueText } from "../format";
import { historyLink } from "../links";
import { address, here, useQuery } from "../router";
import type { Reply } from "../types";
import { Bisect } from "./Bisect";
import { differencesText } from "./marks";
import { Change, Choice, CommitLink, kindText } from "./parts";

type Listed = Reply<"listChangePoints">["change_points"][number];

function Entry({
  project,
  point,
  reply,
}: {
  project: string;
  point: Listed;
  reply: Reply<"listChangePoints">;
}): JSX.Element {
  const benchmark = { ...point, testbed: reply.testbed };
  return (
    <li>
      <div class="grow">
        <a
          class="benchmark-link"
          href={`${historyLink(project, benchmark)}&branch=${encodeURIComponent(reply.branch)}`}
        >
          <Name name={point.name} />
        </a>
        <small>
          {valueText(point.before, point.unit)} → {valueText(point.after, point.unit)} ·{" "}
          {kindText(point)} · <Time at={point.time} /> at{" "}
          <CommitLink project={project} moment={point} />
        </small>
        {point.environment.length > 0 && (
          <small>
            <b class="change neutral">◆ The environment changed there too</b>{" "}
            {differencesText(point.environment)}
          </small>
        )}
      </div>
      <Change change={point.change} />
      <Bisect project={project} benchmark={benchmark} point={point} />
    </li>
  );
}

/** With `brief`, the newest few, and nothing while there are none. */
export function ChangePoints({
  project,
  brief,
}: {
  project: string;
  brief?: boolean;
}): JSX.Element {
  const query = useQuery();
  const path = `/projects/${project}/change-points`;
  const wanted = { branch: query.get("branch"), testbed: query.get("testbed") };
  const page = brief ? { limit: 5 } : { limit: 50, cursor: query.get("cursor") };
  return (
    <Await loaded={useApi<Reply<"listChangePoints">>(address(path, { ...wanted, ...page }))}>
      {(reply) =>
        (!brief || reply.change_points.length > 0) && (
          <Card
            title={`Change points on ${reply.branch}`}
            aside={
              brief ? (
                <a href={address(path, wanted)}>See all</a>
              ) : (
                <Choice
                  label="Testbed"
                  value={reply.testbed ?? ""}
                  options={reply.testbeds}
                  set="testbed"
                />
              )
            }
          >
            {reply.change_points.length === 0 && (
              <Empty title="None">
                No benchmark has moved to a new level in the last{" "}
                {countText(reply.commits, "commit")}.
              </Empty>
            )}
            <ul class="list change-points">
              {reply.change_points.map((point, at) => (
                <Entry key={at} project={project} point={point} reply={reply} />
              ))}
              {!brief && reply.next !== null && (
                <li>
                  <a href={here({ cursor: reply.next })}>Older ones</a>
                </li>
              )}
            </ul>
          </Card>
        )
      }
    </Await>
  );
}
