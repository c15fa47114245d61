// The jobs that a project's own pages start.
import type { JSX } from "preact";
import { call } from "../api";
import { Action } from "../components/Action";
import { jobLink } from "../links";
import { navigate } from "../router";
import { TextField } from "../settings/fields";
import { Form } from "../settings/Form";
import type { Job } from "../types";

/** Measures every benchmark at the branch's tip against its parent, and leads to the job. */
export function MeasureNow(props: {
  project: string;
  branch: string;
  class?: string;
}): JSX.Element {
  const { project, branch } = props;
  return (
    <Action
      class={props.class}
      run={() => call<Job>("POST", `/projects/${project}/jobs`, { head: branch, all: true })}
      onDone={({ id }) => {
        navigate(jobLink(project, id));
      }}
    >
      Measure now
    </Action>
  );
}

export function Backfill({
  project,
  onQueued,
}: {
  project: string;
  onQueued: () => void;
}): JSX.Element {
  const count = { type: "number", min: 1, required: true } as const;
  return (
    <Form
      verb="Backfill"
      send={(value) =>
        call("POST", `/projects/${project}/backfill`, {
          commits: Number(value("commits")),
          every: Number(value("every")),
        })
      }
      onDone={() => {
        onQueued();
        return "Queued. It runs when nothing else waits.";
      }}
    >
      <div class="fields">
        <TextField label="Commits to look back" name="commits" defaultValue="20" {...count} />
        <TextField label="Measure one in every" name="every" defaultValue="1" {...count} />
      </div>
    </Form>
  );
}
