import type { JSX } from "preact";
import { useIsAdmin } from "../session";
import type { Job } from "../types";

/** For the reasons that do not say what to do. The first that fits wins. */
const STEPS: [RegExp, string][] = [
  [/no runner/, "Start a runner with the project's labels, and try again."],
  [
    /authenticat|credential|denied|\b40[13]\b/i,
    "The repository wants a login. Give the project a token of the forge's that can read it.",
  ],
  [
    /cannot (fetch|open|clone)/,
    "Check the repository's address. A folder must be on the runner's machine, and a private repository needs the forge's token.",
  ],
];

/** What to do about a job that could not run. */
export function NextStep({ job }: { job: Job }): JSX.Element | null {
  const isAdmin = useIsAdmin(job.project);
  const step = STEPS.find(([pattern]) => pattern.test(job.reason ?? ""))?.[1];
  if (job.state !== "failed" || step === undefined) return null;
  return (
    <p class="notice">
      {step} {isAdmin && <a href={`/projects/${job.project}/settings`}>Settings</a>}
    </p>
  );
}
