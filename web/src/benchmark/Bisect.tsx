import type { JSX } from "preact";
import { call } from "../api";
import { Action } from "../components/Action";
import { type BenchmarkKey, jobLink } from "../links";
import { navigate } from "../router";
import { useIsAdmin, useSession } from "../session";
import type { Reply } from "../types";
import type { ChangePoint } from "./types";

interface Props {
  project: string;
  benchmark: BenchmarkKey;
  point: ChangePoint;
}

/** Queues the search for the commit behind a change point, and follows it. */
export function Bisect({ project, benchmark, point }: Props): JSX.Element | null {
  const known = useSession().projects.find(
    ({ name }) => name.toLowerCase() === project.toLowerCase(),
  );
  if (!useIsAdmin(project) || !known?.repository) return null;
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
