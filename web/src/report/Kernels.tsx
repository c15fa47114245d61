import "./kernels.css";
import type { JSX } from "preact";
import { Card } from "../components/Card";
import { Name } from "../components/Name";
import { countText } from "../format";
import { here } from "../router";
import type { KernelChange, KernelFacts, Report, Row } from "./types";
import { SideBySide } from "./Environment";

const FIGURES = [
  ["registers", "Registers"],
  ["shared_bytes", "Shared memory, bytes"],
  ["stack_bytes", "Stack, bytes"],
  ["spill_bytes", "Spills, bytes"],
  ["barriers", "Named barriers"],
  ["code_bytes", "Code, bytes"],
  ["block_size", "Block size"],
] as const;

function figures(kernel: KernelFacts | null): Record<string, string> {
  const known: Record<string, string> = {};
  for (const [key, title] of FIGURES) {
    const value = kernel?.[key] ?? -1;
    if (value >= 0) known[title] = value.toLocaleString("en");
  }
  if (kernel?.occupancy != null)
    known["Theoretical occupancy"] = `${Math.round(100 * kernel.occupancy)}%`;
  return kernel ? { ...known, "Code hash": kernel.hash } : known;
}

/** The first of the changed kernels that a row launches. */
export function RowKernels({ row, report }: { row: Row; report: Report }): JSX.Element | null {
  const [first, ...others] = (row.kernels ?? []).map((place) => report.kernels[place]);
  if (!first) return null;
  return (
    <small class="report-row-kernel">
      Kernel <code>{first.brief_name}</code>: {first.summary}
      {others.length > 0 && ` (and ${others.length} more)`}
    </small>
  );
}

function Launchers({ kernel }: { kernel: KernelChange }): JSX.Element {
  return (
    <small>
      {kernel.launched_by.map(({ suite, group, pattern }, index) => {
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
                <b>{kernel.summary}</b>
              </summary>
              <p class="quiet">
                <Name name={kernel.name} />
              </p>
              <SideBySide title="Fact" base={figures(kernel.base)} head={figures(kernel.head)} />
            </details>
            <Launchers kernel={kernel} />
          </li>
        ))}
        {unlisted > 0 && <li class="quiet">{countText(unlisted, "more kernel")} changed.</li>}
      </ul>
    </Card>
  );
}
