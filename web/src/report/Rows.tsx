import type { JSX } from "preact";
import { Badge } from "../components/Badge";
import { factorText, percentText, shortCommit, valueText } from "../format";
import type { Row, Status } from "../types";

/** Bars are logarithmic, so that twice as fast and twice as slow are equally long. */
function reachOf(rows: Row[]): number {
  const sizes = rows
    .flatMap((row) => row.interval ?? [])
    .map((change) => Math.abs(Math.log1p(change)));
  return sizes.reduce((most, size) => Math.max(most, size), 0.05);
}

function IntervalBar({ row, reach }: { row: Row; reach: number }): JSX.Element | null {
  if (row.interval === null || row.change === null) return null;
  const x = (change: number): number => 60 + (56 * Math.log1p(change)) / reach;
  const [low, high] = row.interval;
  return (
    <>
      <svg viewBox="0 0 120 12" width="120" height="12" aria-hidden="true">
        <path class="axis" d="M0 6H120M60 0V12" />
        <path class="range" d={`M${x(low)} 6H${x(high)}`} />
        <circle cx={x(row.change)} cy="6" r="3" />
      </svg>
      <small>
        {percentText(low)} to {percentText(high)}
      </small>
    </>
  );
}

function outputNote(row: Row): string {
  const notes = row.output_changed ? ["output changed"] : [];
  if (row.base_commit !== undefined) notes.push(`the base is from ${shortCommit(row.base_commit)}`);
  const before = row.metrics.base.max_error;
  const after = row.metrics.head.max_error;
  if (before !== undefined && after !== undefined && before !== after) {
    const figure = (error: number): string => (error === 0 ? "0" : error.toExponential(1));
    notes.push(
      `${after < before ? "more" : "less"} accurate: max_error ${figure(before)} → ${figure(after)}`,
    );
  }
  return notes.join("; ");
}

function Value({ row, side }: { row: Row; side: "base" | "head" }): JSX.Element {
  const value = row[side];
  const bytes = row.metrics[side].bytes;
  return (
    <td class="number" data-label={side}>
      {valueText(value, row.unit)}
      {bytes !== undefined && value !== null && value > 0 && row.unit === "ns" && (
        <small>{Number((bytes / value).toPrecision(3))} GB/s</small>
      )}
    </td>
  );
}

function RowView({ row, reach }: { row: Row; reach: number }): JSX.Element {
  const note = outputNote(row);
  const group = row.name.includes(row.group ?? "") ? null : row.group;
  return (
    <tr class={row.acknowledged || row.doubtful ? "neutral" : row.status}>
      <td>
        <Badge word={row.status} />
      </td>
      <th scope="row">
        <code>{row.name}</code>
        <small>{[row.suite, group, row.instrument, row.device].filter(Boolean).join(" · ")}</small>
        {row.reason !== undefined && <pre class="reason">{row.reason}</pre>}
        {note && <small class="note">{note}</small>}
      </th>
      <Value row={row} side="base" />
      <Value row={row} side="head" />
      <td class="number change">
        {row.change !== null && (
          <>
            <strong>{percentText(row.change)}</strong>
            <small>{factorText(row.change)}</small>
          </>
        )}
      </td>
      <td class="interval">
        <IntervalBar row={row} reach={reach} />
      </td>
      <td class="number" data-label="pairs">
        {row.pairs || ""}
      </td>
    </tr>
  );
}

export function Rows({ rows, only }: { rows: Row[]; only: Status | null }): JSX.Element | null {
  if (rows.length === 0) return null;
  const reach = reachOf(rows);
  return (
    <table class="rows">
      <caption>Change is in speed, so negative is worse.</caption>
      <thead>
        <tr>
          <th>Status</th>
          <th>Benchmark</th>
          <th class="number">Base</th>
          <th class="number">Head</th>
          <th class="number">Change</th>
          <th class="interval">Interval</th>
          <th class="number">Pairs</th>
        </tr>
      </thead>
      <tbody>
        {rows.map(
          (row, index) =>
            (only === null || row.status === only) && (
              <RowView key={index} row={row} reach={reach} />
            ),
        )}
      </tbody>
    </table>
  );
}
