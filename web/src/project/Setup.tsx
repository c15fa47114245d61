// What a project with no results shows: the way to its first report.
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { call, useApi } from "../api";
import { Action } from "../components/Action";
import { Card } from "../components/Card";
import { Command } from "../components/Command";
import { Empty } from "../components/Empty";
import { JobRow } from "../jobs/JobRow";
import { NextStep } from "../jobs/NextStep";
import { isActive } from "../jobs/words";
import { useCanRun, useIsAdmin, useProject, useSession } from "../session";
import type { Job, Reply, Token } from "../types";
import { Backfill, MeasureNow } from "./Measure";

/** A command that needs a token, which an administrator can make on the spot. */
function WithToken(props: { project: string; role: string; command: string }): JSX.Element {
  const { project, role, command } = props;
  const [secret, setSecret] = useState<string>();
  const wanted = { role, project, name: `${role} for ${project}` };
  return (
    <>
      <Command text={`KERNELPACE_TOKEN=${secret ?? "kp_…"} ${command}`} />
      {useIsAdmin() && secret === undefined && (
        <div class="row setup-token">
          <Action
            run={() => call<Token>("POST", "/tokens", wanted)}
            onDone={({ token }) => {
              setSecret(token);
            }}
          >
            Make its token
          </Action>
        </div>
      )}
    </>
  );
}

function Latest({ job }: { job: Job | undefined }): JSX.Element | null {
  if (!job) return null;
  return (
    <>
      <ul class="list" aria-live="polite">
        <JobRow job={job} />
      </ul>
      <NextStep job={job} />
    </>
  );
}

interface Props {
  project: string;
  branch: string;
  /** Of the runners that would take its jobs. */
  testbeds: string[];
}

function Steps({ project, branch, testbeds }: Props): JSX.Element {
  const { url } = useSession();
  const loaded = useApi<Reply<"listJobs">>(`/projects/${project}/jobs?limit=20`, ({ jobs }) =>
    jobs.some(isActive),
  );
  const latest = (kind: Job["kind"]): Job | undefined =>
    loaded.state === "ready" ? loaded.value.jobs.find((job) => job.kind === kind) : undefined;
  const isChecked = latest("check")?.state === "done";
  return (
    <Card title="Get a first report">
      <ol class="steps">
        <li>
          {testbeds.length > 0 ? (
            <p>A runner is ready, on {testbeds.join(" and ")}.</p>
          ) : (
            <>
              <p>No runner is ready for this project. Start one on the machine with the GPU.</p>
              <WithToken
                project={project}
                role="runner"
                command={`kernelpace runner --server ${url}`}
              />
            </>
          )}
        </li>
        <li>
          <p>
            Have the runner fetch <code>{useProject(project)?.repository}</code> and read its{" "}
            <code>kernelpace.yml</code>.
          </p>
          <Latest job={latest("check")} />
          <div class="row">
            <Action
              class={isChecked ? "" : "primary"}
              run={() => call("POST", `/projects/${project}/jobs`, { kind: "check" })}
              onDone={loaded.reload}
            >
              Check the repository
            </Action>
          </div>
        </li>
        <li>
          <p>Compare the tip of {branch} with its parent.</p>
          <Latest job={latest("pair")} />
          <div class="row">
            <MeasureNow project={project} branch={branch} class={isChecked ? "primary" : ""} />
          </div>
        </li>
        <li>
          <p>Measure earlier commits, for a history.</p>
          <Latest job={latest("list")} />
          <Backfill project={project} onQueued={loaded.reload} />
        </li>
      </ol>
    </Card>
  );
}

export function Setup(props: Props): JSX.Element {
  const { project } = props;
  const { url } = useSession();
  const [canRun, isAdmin] = [useCanRun(project), useIsAdmin(project)];
  const upload = `kernelpace upload --server ${url} --project ${project} results.json`;
  return (
    <>
      {canRun && <Steps {...props} />}
      <Empty title={canRun ? "Or send results from elsewhere" : "Nothing to show here yet"}>
        <p>In a checkout of the default branch, send a benchmark tool's results:</p>
        <WithToken project={project} role="upload" command={upload} />
        {isAdmin && (
          <p class="first-steps">
            To have each pull request measured,{" "}
            <a href={`/projects/${project}/settings`}>
              {canRun ? "add the webhook" : "give it a repository and a webhook"}
            </a>
            .
          </p>
        )}
      </Empty>
    </>
  );
}
