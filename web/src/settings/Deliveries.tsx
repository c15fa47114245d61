import type { JSX } from "preact";
import { useApi } from "../api";
import { Await } from "../components/Await";
import { Badge } from "../components/Badge";
import { Card } from "../components/Card";
import { Empty } from "../components/Empty";
import { Time } from "../components/Time";
import { sentence } from "../format";
import { jobLink } from "../links";
import type { Reply } from "../types";

export function Deliveries({ project }: { project: string }): JSX.Element {
  const loaded = useApi<Reply<"listDeliveries">>(
    `/projects/${project}/deliveries?limit=20`,
    () => true,
  );
  return (
    <Card title="Recent deliveries">
      <Await loaded={loaded}>
        {({ deliveries }) =>
          deliveries.length === 0 ? (
            <Empty title="None yet">
              Each webhook appears here as it comes, with what became of it.
            </Empty>
          ) : (
            <ul class="list deliveries">
              {deliveries.map(({ id, event, outcome, reason, job, received }) => (
                <li key={id}>
                  <span class="outcome">
                    <Badge word={outcome} />
                  </span>
                  <div class="grow">
                    {event !== null && <code>{event}</code>}
                    {reason !== null && <small>{sentence(reason)}</small>}
                  </div>
                  {job !== undefined && <a href={jobLink(project, job)}>Job {job}</a>}
                  <Time at={received} />
                </li>
              ))}
            </ul>
          )
        }
      </Await>
    </Card>
  );
}
