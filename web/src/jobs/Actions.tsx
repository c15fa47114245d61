import type { JSX } from "preact";
import { call } from "../api";
import { Action } from "../components/Action";
import { shortCommit } from "../format";
import { jobLink } from "../links";
import { navigate } from "../router";
import { useCanRun, useMayWrite } from "../session";
import type { Job } from "../types";
import { isActive } from "./words";

/** What the viewer can do with the job now. A retry leads to the new job. */
export function Actions({
  job,
  onChange,
}: {
  job: Job;
  onChange?: () => void;
}): JSX.Element | null {
  const mayWrite = useMayWrite(job.project);
  const canRunAgain = useCanRun(job.project) && !job.in_ci && !job.outdated;
  if (!(isActive(job) ? mayWrite : canRunAgain)) return null;
  const post = (verb: string) => () => call<Job>("POST", `/jobs/${job.id}/${verb}`);
  const changed = (): void => onChange?.();
  if (!isActive(job))
    return (
      <Action
        key="retry"
        run={post("retry")}
        onDone={(fresh) => {
          navigate(jobLink(fresh.project, fresh.id));
        }}
      >
        Run again
      </Action>
    );
  return (
    <>
      {job.state === "held" && (
        <Action
          class="primary"
          run={post("approve")}
          onDone={changed}
          confirm={`Run ${shortCommit(job.head)}, a fork's code, on the benchmark machine? Read it first.`}
        >
          Approve
        </Action>
      )}
      <Action
        class="danger"
        run={post("cancel")}
        onDone={changed}
        confirm={`Cancel job ${job.id}?`}
      >
        Cancel
      </Action>
    </>
  );
}
