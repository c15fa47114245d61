import "./kernels.css";
import type { JSX } from "preact";
import { Card } from "../components/Card";
import { Name } from "../components/Name";
import { countText, sentence } from "../format";
import { here } from "../router";
import type { KernelChange, KernelFacts, Report, Row } from "./types";
import { SideBySide } from "./Environment";

const MOST_IN_A_ROW = 3;
const FIGURES = [
  ["registers", "Registers"],
  ["shared_bytes", "Shared memory, bytes"],
  ["stack_bytes", "Stack, bytes"],
  ["spill_bytes", "Spills, bytes"],
  ["barriers", "Named barriers"],
  ["code_bytes", "Code, bytes"],
  ["block_size", "Block size"],
] as const;

const INSTRUCTIONS = {
  total: "Instructions",
  fp64: "FP64 instructions",
  division: "Divisions",
  local: "Local memory accesses",
  wide_global: "128-bit global accesses",
  narrow_global: "Narrower global accesses",
  barrier: "Barrier instructions",
  atomic: "Atomics",
  tensor: "Tensor core instructions",
};

function figures(kernel: KernelFacts | null): Record<string, string> {
  const known: Record<string, string> = {};
  for (const [key, title] of FIGURES) {
    const value = kernel?.[key] ?? -1;
    if (value >= 0) known[title] = value.toLocaleString("en");
  }
  if (kernel?.occupancy != null)
    known["Theoretical occupancy"] = `${Math.round(100 * kernel.occupancy)}%`;
  for (const [key, title] of Object.entries(INSTRUCTIONS)) {
    const count = kernel?.instructions?.[key];
    if (count !== undefined) known[title] = count.toLocaleString("en");
  }
  return kernel ? { ...known, "Code hash": kernel.hash } : known;
}

/** The first of the changed kernels that a row launches. */
export function RowKernels({ row, report }: { row: Row; report: Report }): JSX.Element | null {
  const [first, ...others] = (row.kernels ?? []).map((place) => report.kernels[place]);
  if (!first || row.cause !== undefined) return null;
  return (
    <small class="report-row-kernel">
      Kernel <code>{first.brief_name}</code>: {first.summary}
      {others.length > 0 && ` (and ${others.length} more)`}
    </small>
  );
}

function CodeDiff({ kernel: { diff } }: { kernel: KernelChange }): JSX.Element | null {
  if (!diff) return null;
  if (diff.lines.length + diff.omitted === 0)
    return <p class="quiet">It has the same instructions, apart from their order and registers.</p>;
  return (
    <div class="report-diff" role="group" aria-label="Instructions that only one side has">
      {diff.lines.map(({ count, instruction, place }, index) => (
        <div key={index} class={count > 0 ? "added" : "removed"}>
          <span>{count > 0 ? `+${count}` : `−${-count}`}</span>
          <code>{instruction}</code>
          <small>{place}</small>
        </div>
      ))}
      {diff.omitted > 0 && <small>and {countText(diff.omitted, "more line")}</small>}
    </div>
  );
}

/** The code of the changed kernels that an open row launches. */
export function RowCode({ row, report }: { row: Row; report: Report }): JSX.Element {
  const kernels = (row.kernels ?? []).flatMap((place) => report.kernels[place] ?? []);
  return (
    <>
      {kernels.slice(0, MOST_IN_A_ROW).map((kernel, index) => (
        <section key={index}>
          <h3>
            What changed in <Name name={kernel.brief_name} /> for {kernel.arch}
          </h3>
          <p>{sentence(kernel.summary)}</p>
          <CodeDiff kernel={kernel} />
        </section>
      ))}
    </>
  );
}

function Launchers({ kernel }: { kernel: KernelChange }): JSX.Element {
  return (
    <small>
      {kernel.launched_by.map(({ suite, group, pattern, program }, index) => {
        if (program !== undefined)
          return <span key={index}>{`${index ? ", " : "In "}${program}`}</span>;
        const name = group ?? pattern ?? "";
        const q = `${suite} ${name.replace(/[*?]/g, " ")}`.trim();
        return (
          <span key={index}>
            {index ? ", " : "Launched by "}
            <a href={here({ q, status: null, page: null, row: null })}>
              {suite}/{name}
            </a>
          </span>
        );
      })}
    </small>
  );
}

export function Kernels({ report }: { report: Report }): JSX.Element | null {
  const { compared, changed } = report.kernel_counts;
  if (compared === 0) return null;
  const unlisted = changed - report.kernels.length;
  return (
    <Card title="Kernels" aside={<small>{`${changed} of ${compared} changed`}</small>}>
      {changed === 0 && (
        <p class="padded quiet">
          Those that were compared have the same code. Launch sizes and data may still differ.
        </p>
      )}
      <ul class="list report-kernels">
        {report.kernels.map((kernel, index) => (
          <li key={index}>
            <details>
              <summary>
                <Name name={kernel.brief_name} />{" "}
                <small>
                  {kernel.arch}
                  {report.sections && ` · ${kernel.testbed}`}
                </small>
                {kernel.forbidden && (
                  <b class="forbidden">Fails on {kernel.forbidden.join(", ")}</b>
                )}
                {kernel.cause !== undefined && <b>{sentence(kernel.cause)}</b>}
                <small class="summary">{kernel.summary}</small>
              </summary>
              <p class="quiet">
                <Name name={kernel.name} />
              </p>
              <SideBySide title="Fact" base={figures(kernel.base)} head={figures(kernel.head)} />
              <CodeDiff kernel={kernel} />
            </details>
            <Launchers kernel={kernel} />
          </li>
        ))}
        {unlisted > 0 && <li class="quiet">{countText(unlisted, "more kernel")} changed.</li>}
      </ul>
    </Card>
  );
}
