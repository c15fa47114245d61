import type { JSX } from "preact";
import { call, useApi } from "../api";
import { Action } from "../components/Action";
import { jobLink } from "../links";
import { navigate } from "../router";
import { useCanRun } from "../session";
import type { Job } from "../types";
import type { Acting } from "./Acknowledge";

/** Runs the job that left benchmarks out again, sparing none, and leads to the new job. */
export function MeasureAll({ report, source }: Acting): JSX.Element | null {
  const canRun = useCanRun(source.project);
  const job = (report.sections ?? [report]).find(({ counts }) => counts.unaffected > 0)?.job;
  const known = useApi<Job>(canRun && job !== undefined ? `/jobs/${job}` : null);
  if (known.state !== "ready" || known.value.in_ci || known.value.outdated) return null;
  return (
    <Action
      run={() => call<Job>("POST", `/jobs/${known.value.id}/retry`, { all: true })}
      onDone={({ id }) => {
        navigate(jobLink(source.project, id));
      }}
    >
      Measure all
    </Action>
  );
}
