import type { JSX } from "preact";
import { Name } from "../components/Name";
import { valueText } from "../format";
import type { Schemas } from "../types";
import { SIDES, type DeepRow } from "./types";

function Work({ work }: { work: Schemas["GpuOperation"] | null }): JSX.Element {
  if (!work) return <>–</>;
  const details = [
    work.grid !== undefined && `${work.grid} blocks of ${work.block ?? ""}`,
    work.shared_bytes && `${valueText(work.shared_bytes, "B")} shared`,
    work.bytes !== undefined && valueText(Math.round(work.bytes / work.count), "B"),
  ];
  return (
    <>
      {`${Number(work.count.toPrecision(4))} × ${valueText(work.time_ns / work.count, "ns")}`}
      <small>{details.filter(Boolean).join(" · ")}</small>
    </>
  );
}

export function GpuActivity({ row }: { row: DeepRow }): JSX.Element | null {
  if (!row.gpu_activity?.length) return null;
  return (
    <section>
      <h3>What ran on the GPU</h3>
      <table class="report-activity">
        <thead>
          <tr>
            <th>Kernel or copy</th>
            <th class="number">Base</th>
            <th class="number">Head</th>
          </tr>
        </thead>
        <tbody>
          {row.gpu_activity.map((each) => (
            <tr key={each.name}>
              <th scope="row" title={each.name}>
                <Name name={each.brief_name} />
              </th>
              {SIDES.map((side) => (
                <td key={side} class="number">
                  <Work work={each[side]} />
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
      <small>
        {row.gpu_activity_per === "process"
          ? "From one untimed process of each side. Its tool chose how often to iterate, so compare the times and not the counts."
          : "In one iteration of an untimed run. What grew most comes first."}
      </small>
    </section>
  );
}
