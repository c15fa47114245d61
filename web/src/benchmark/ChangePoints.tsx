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
import { rangeOf } from "./Range";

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
      <Change change={point.change} unit={point.unit} />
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
  const wanted = { branch: query.get("branch"), testbed: query.get("testbed"), ...rangeOf(query) };
  const bySize = query.get("sort") === "size";
  const page = brief
    ? { limit: 5 }
    : { limit: 50, cursor: query.get("cursor"), sort: query.get("sort") };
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
                <div class="row choices">
                  <nav class="segments" aria-label="Order">
                    <a
                      href={here({ sort: null, cursor: null })}
                      aria-current={!bySize || undefined}
                    >
                      Newest
                    </a>
                    <a
                      href={here({ sort: "size", cursor: null })}
                      aria-current={bySize || undefined}
                    >
                      Largest
                    </a>
                  </nav>
                  <Choice
                    label="Testbed"
                    value={reply.testbed ?? ""}
                    options={reply.testbeds}
                    set="testbed"
                  />
                </div>
              )
            }
          >
            {reply.change_points.length === 0 && !page.cursor && (
              <Empty title="None">
                No benchmark has moved to a new level in this range of{" "}
                {countText(reply.commits, "commit")}.
              </Empty>
            )}
            <ul class="list change-points">
              {reply.change_points.map((point, at) => (
                <Entry key={at} project={project} point={point} reply={reply} />
              ))}
              {!brief && (page.cursor ?? reply.next) !== null && (
                <li>
                  {page.cursor && <a href={here({ cursor: null })}>First page</a>}
                  {reply.next !== null && (
                    <a href={here({ cursor: reply.next })}>
                      {bySize ? "Smaller ones" : "Older ones"}
                    </a>
                  )}
                </li>
              )}
            </ul>
          </Card>
        )
      }
    </Await>
  );
}
