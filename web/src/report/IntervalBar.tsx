import type { JSX } from "preact";
import type { Row } from "./types";

const MIDDLE = 84;

/** Twice as fast and twice as slow are equally far, and a huge change leaves room for 2%. */
function stretch(change: number): number {
  return Math.asinh(Math.log1p(Math.max(change, -1 + 1e-9)) / 0.05);
}

/** How far the bars of these rows must reach. */
export function reachOf(rows: Row[]): number {
  const changes = rows.flatMap((row) => [
    row.change ?? 0,
    2 * row.threshold,
    ...(row.interval ?? []),
  ]);
  return Math.max(1, ...changes.map((change) => Math.abs(stretch(change))));
}

export function IntervalBar({ row, reach }: { row: Row; reach: number }): JSX.Element | null {
  if (row.change === null) return null;
  const x = (change: number): number => MIDDLE + ((MIDDLE - 6) * stretch(change)) / reach;
  const band = x(row.threshold) - MIDDLE;
  const [low, high] = (row.interval ?? []).map(x);
  return (
    <svg class="report-chart" width={2 * MIDDLE} height="18" aria-hidden="true">
      <rect class="band" x={MIDDLE - band} width={2 * band} y="1" height="16" />
      <path class="grid" d={`M0 9H${2 * MIDDLE}`} />
      <path class="zero" d={`M${MIDDLE} 0V18`} />
      <path class="stem" d={`M${MIDDLE} 9H${x(row.change)}`} />
      {low !== undefined && high !== undefined && (
        <rect class="range" x={low - 1} width={high - low + 2} y="3" height="12" rx="2" />
      )}
      <circle class="dot" cx={x(row.change)} cy="9" r="3" />
    </svg>
  );
}
