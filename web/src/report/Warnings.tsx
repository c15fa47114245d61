import type { JSX } from "preact";
import type { Schemas } from "../types";

type Warning = Schemas["Warning"];

/** A title for each code, and what to make of it where the server's message does not say. */
const MEANINGS: Partial<Record<string, [string, string?]>> = {
  head_failed: ["The head is broken"],
  base_failed: ["The base is broken", "What it could not run has no verdict."],
  no_base: ["Nothing to compare with", "Measure a commit of the default branch first."],
  base_fallback: ["Another base was used"],
  environment_mismatch: [
    "Different environments",
    "A change may come from the machine and not from the code. A paired run measures both sides in one place.",
  ],
  gpu_unknown: ["Unknown GPU", "A change of card would look like a change in the code."],
  no_history: ["Too little history"],
  force_pushed: ["Force-pushed", "Take care when you compare it with the branch's other runs."],
  job_incomplete: ["A job gave no results", "Its benchmarks are missing from this report."],
  skewed_samples: ["Skewed samples"],
  config_changed: ["The policy changed", "A change cannot loosen its own gate."],
  config_borrowed: ["A borrowed kernelpace.yml"],
  run_changed: ["The way of running changed"],
  run_differs: ["The sides ran differently"],
  overlay_unused: ["The overlay was not used"],
  work_changed: ["The work changed"],
  benchmarks_removed: [
    "Benchmarks were removed",
    "Accept or archive those that are gone for good.",
  ],
  budget_reached: ["Out of time"],
  reach_missed: [
    "A change that was not foreseen",
    "A pull request's job could have left this out. A cache or a constant can hide what a benchmark depends on.",
  ],
  output_changed: ["Different output"],
  throttled: ["The GPU was throttled", "Times follow its clocks, so check its cooling and power."],
  gpu_shared: ["The GPU was shared", "Other work adds noise. Measure again when it is idle."],
  kernels_unread: ["Some kernels were not read"],
  kernels_unchecked: ["Some kernels were not checked"],
  instructions_unread: ["No machine code"],
  policy_replaced: ["Another policy was used"],
  tuning_differs: ["Tuned differently"],
  startup_timed: ["Start-up was timed"],
  launch_delay_timed: ["Launch delays were timed"],
};

/** A message's later lines are a program's output. */
function Notice({ warning }: { warning: Warning }): JSX.Element {
  const [first, ...output] = warning.message.split("\n");
  const [title, advice] = MEANINGS[warning.code] ?? ["Warning"];
  return (
    <li>
      <strong title={warning.code}>
        <span aria-hidden="true">⚠︎ </span>
        {title}
        {warning.testbed !== undefined && ` on ${warning.testbed}`}
      </strong>
      <div>
        {first} <span class="quiet">{advice}</span>
        {warning.fields?.map(({ key, base, head }) => (
          <pre key={key}>
            {key}: {base} → {head}
          </pre>
        ))}
        {output.length > 0 && <pre>{output.join("\n")}</pre>}
      </div>
    </li>
  );
}

export function Warnings({ warnings }: { warnings: Warning[] }): JSX.Element | null {
  if (warnings.length === 0) return null;
  return (
    <ul class="notice report-warnings" aria-label="Warnings">
      {warnings.map((warning, index) => (
        <Notice key={index} warning={warning} />
      ))}
    </ul>
  );
}
