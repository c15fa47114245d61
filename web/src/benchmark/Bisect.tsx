import type { JSX } from "preact";
import { call } from "../api";
import { Action } from "../components/Action";
import { shortCommit } from "../format";
import { type BenchmarkKey, jobLink } from "../links";
import { navigate } from "../router";
import { useCanRun } from "../session";
import type { Reply } from "../types";
import type { ChangePoint } from "./types";

interface Props {
  project: string;
  benchmark: BenchmarkKey;
  point: ChangePoint;
}

/** Queues the search for the commit behind a change point, or leads to the one that was made. */
export function Bisect({ project, benchmark, point }: Props): JSX.Element | null {
  const canRun = useCanRun(project);
  const { bisection } = point;
  if (bisection && !["failed", "cancelled"].includes(bisection.state)) {
    const outcome = bisection.commit ? `Bisected to ${shortCommit(bisection.commit)}` : "Bisected";
    return (
      <a class="button" href={jobLink(project, bisection.job)}>
        {bisection.state === "done" ? outcome : "Being bisected"}
      </a>
    );
  }
  if (!canRun) return null;
  const { name, suite, instrument, testbed } = benchmark;
  const job = {
    kind: "bisect",
    base: point.good,
    head: point.bad,
    benchmark: name,
    suite,
    instrument,
    testbed,
  };
  return (
    <Action
      run={() => call<Reply<"queueJob">>("POST", `/projects/${project}/jobs`, job)}
      onDone={({ id }) => {
        navigate(jobLink(project, id));
      }}
    >
      Bisect<span class="unseen"> {name}</span>
    </Action>
  );
}
