import type { JSX } from "preact";
import { useApi } from "../api";
import { Await } from "../components/Await";
import { Badge } from "../components/Badge";
import { Card } from "../components/Card";
import { Command } from "../components/Command";
import { Empty } from "../components/Empty";
import { Heading } from "../components/Heading";
import { SignIn } from "../components/SignIn";
import { Time } from "../components/Time";
import { useSession } from "../session";
import type { Reply } from "../types";
import { Facts } from "./Facts";
import { JobRow } from "./JobRow";

type Runner = Reply<"listRunners">["runners"][number];

const DOING = {
  busy: "It is busy with another project's job.",
  idle: "It is waiting for a job.",
  offline: "It has stopped asking for jobs.",
};

function reading(value: number | undefined, unit: string): string | undefined {
  return value === undefined ? undefined : `${value.toLocaleString("en")} ${unit}`;
}

function RunnerCard({ runner }: { runner: Runner }): JSX.Element {
  // An old reading would pass for a present one.
  const health = runner.state === "offline" ? {} : runner.health;
  return (
    <Card title={runner.runner} aside={<Badge word={runner.state} />}>
      <div class="padded stack">
        {health.throttle !== undefined && (
          <p class="notice">Throttled: its clocks are held down by {health.throttle}.</p>
        )}
        <Facts
          facts={{
            GPU: runner.gpu ?? "None",
            Driver: runner.driver,
            Testbed: runner.testbed,
            Labels: runner.labels.join(", ") || undefined,
            Temperature: reading(health.temperature_c, "°C"),
            "SM clock": reading(health.sm_clock_mhz, "MHz"),
            "Memory clock": reading(health.memory_clock_mhz, "MHz"),
            CPU: runner.cpu,
            Serves: runner.project ?? "Every project",
            "Last seen": <Time at={runner.seen} />,
          }}
        />
      </div>
      <ul class="list runner-job">
        {runner.job ? (
          <JobRow job={runner.job} withProject />
        ) : (
          <li class="quiet">{DOING[runner.state]}</li>
        )}
      </ul>
    </Card>
  );
}

export function RunnersPage(): JSX.Element {
  const { token, url } = useSession();
  const loaded = useApi<Reply<"listRunners">>(token && "/runners?limit=1000", () => true);
  if (!token) return <SignIn />;
  return (
    <div class="stack">
      <Heading
        title="Runners"
        below="The machines that have asked for a job in the last 30 days."
      />
      <Await loaded={loaded}>
        {({ runners }) =>
          runners.length === 0 ? (
            <Empty title="No runner yet">
              Make a token with the role runner, and start one on the machine with the GPU.
              <Command text={`KERNELPACE_TOKEN=kp_… kernelpace runner --server ${url}`} />
            </Empty>
          ) : (
            <div class="columns">
              {runners.map((runner, index) => (
                <RunnerCard key={index} runner={runner} />
              ))}
            </div>
          )
        }
      </Await>
    </div>
  );
}
