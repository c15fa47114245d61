import type { JSX } from "preact";
import { call } from "../api";
import { Action } from "../components/Action";
import { jobLink } from "../links";
import { navigate } from "../router";
import { useIsAdmin } from "../session";
import type { Job } from "../types";
import type { Acting } from "./Acknowledge";

/** Runs the job that left benchmarks out again, sparing none, and leads to the new job. */
export function MeasureAll({ report, source }: Acting): JSX.Element | null {
  const isAdmin = useIsAdmin(source.project);
  const job = (report.sections ?? [report]).find(({ counts }) => counts.unaffected > 0)?.job;
  if (!isAdmin || job === undefined) return null;
  return (
    <Action
      run={() => call<Job>("POST", `/jobs/${job}/retry`, { all: true })}
      onDone={({ id }) => {
        navigate(jobLink(source.project, id));
      }}
    >
      Measure all
    </Action>
  );
}
