// An open row's charts. Widths are in percent, so that text keeps its size on any screen.
import type { JSX } from "preact";
import { changeText, countText, valueText } from "../format";
import { SIDES, type DeepRow } from "./types";

const BINS = 64;
const percent = (fraction: number): string => `${100 * fraction}%`;

/** Maps the values, with a margin, to 0..1 and back; by logarithms if they are far apart. */
function scaleOf(values: number[]): {
  to: (value: number) => number;
  from: (at: number) => number;
  log: boolean;
} {
  const [least, most] = [Math.min(...values), Math.max(...values)];
  const log = least > 0 && most > 4 * least;
  const [bend, unbend] = log ? [Math.log, Math.exp] : [Number, Number];
  const margin = 0.06 * (bend(most) - bend(least)) || 0.05 * Math.abs(most) || 1;
  const [start, span] = [bend(least) - margin, bend(most) - bend(least) + 2 * margin];
  return {
    to: (value) => (bend(value) - start) / span,
    from: (at) => unbend(start + at * span),
    log,
  };
}

/** All but the outer 1% at each end, which would squeeze the rest into one bar. */
function bulk(samples: number[]): number[] {
  const cut = Math.floor(samples.length / 100);
  return [...samples].sort((a, b) => a - b).slice(cut, samples.length - cut);
}

export function Distributions({ row }: { row: DeepRow }): JSX.Element {
  if (row.samples.base.length + row.samples.head.length === 0)
    return (
      <section>
        <h3>Distributions</h3>
        <p class="quiet">There are no samples: none came, or they were too old to keep.</p>
      </section>
    );
  const { to, from, log } = scaleOf(
    SIDES.flatMap((side) => bulk(row.samples[side]).concat(row[side] ?? [])),
  );
  return (
    <section>
      <h3>
        Distributions <small>{log && "logarithmic; "}a line marks each side's value</small>
      </h3>
      <svg
        class="report-chart"
        width="100%"
        height="170"
        role="img"
        aria-label="The samples of base and head"
      >
        {SIDES.map((side, index) => {
          const bins = new Array<number>(BINS).fill(0);
          for (const sample of row.samples[side]) {
            const bin = Math.max(0, Math.min(BINS - 1, Math.floor(BINS * to(sample)) || 0));
            bins[bin] = (bins[bin] ?? 0) + 1;
          }
          const [floor, tallest, value] = [74 * (index + 1), Math.max(...bins), row[side]];
          return (
            <g key={side} class={`side-${side}`}>
              <text y={floor - 58}>
                {side} · {valueText(value, row.unit) || "not measured"} ·{" "}
                {countText(row.samples[side].length, "sample")}
              </text>
              {bins.map((count, bin) => {
                const height = Math.max(2, (48 * count) / tallest);
                return (
                  count > 0 && (
                    <rect
                      key={bin}
                      class="bin"
                      x={percent(bin / BINS)}
                      width={percent(0.88 / BINS)}
                      y={floor - height}
                      height={height}
                    />
                  )
                );
              })}
              <line class="grid" x2="100%" y1={floor} y2={floor} />
              {value !== null && (
                <line
                  class="mark"
                  x1={percent(to(value))}
                  x2={percent(to(value))}
                  y1={floor - 52}
                  y2={floor + 3}
                />
              )}
            </g>
          );
        })}
        {[0.1, 0.5, 0.9].map((at) => (
          <text key={at} x={percent(at)} y="165" text-anchor="middle">
            {valueText(from(at), row.unit)}
          </text>
        ))}
      </svg>
    </section>
  );
}

export function Pairs({ row }: { row: DeepRow }): JSX.Element {
  const pairs = row.pair_changes;
  if (pairs.length === 0)
    return (
      <section>
        <h3>Pairs</h3>
        <p class="quiet">The two sides were not measured in turns, so there are none.</p>
      </section>
    );
  const changes = pairs.flatMap(({ best, mean }) => [best ?? 0, mean ?? 0]);
  const band = [1 / (1 + row.threshold) - 1, row.threshold] as const;
  const { to } = scaleOf([...changes, ...band].map((change) => 1 + change));
  const y = (change: number): number => 148 - 142 * to(1 + change);
  const levels = row.change !== null && Math.abs(y(row.change) - y(0)) > 14 ? [0, row.change] : [0];
  return (
    <section>
      <h3>
        Pairs over time <small>● by best samples, ○ by means</small>
      </h3>
      <svg
        class="report-chart"
        width="100%"
        height="170"
        role="img"
        aria-label="Each pair's change, in the order measured"
      >
        <rect class="band" x="22%" width="78%" y={y(band[1])} height={y(band[0]) - y(band[1])} />
        {levels.map((level) => (
          <g key={level}>
            <line class={level ? "stem" : "zero"} x1="22%" x2="100%" y1={y(level)} y2={y(level)} />
            <text x="21%" y={y(level) + 4} text-anchor="end">
              {changeText(level, row.unit)}
            </text>
          </g>
        ))}
        {pairs.map(({ best, mean }, index) => {
          const x = percent(0.22 + (0.78 * (index + 0.5)) / pairs.length);
          return (
            <g key={index}>
              <title>{`Pair ${index + 1}: ${best === null ? "not comparable" : changeText(best, row.unit)}`}</title>
              {mean !== null && <circle class="ring" cx={x} cy={y(mean)} r="4.5" />}
              {best !== null && <circle class="dot" cx={x} cy={y(best)} r="3" />}
            </g>
          );
        })}
        <text x="22%" y="165">
          first
        </text>
        <text x="100%" y="165" text-anchor="end">
          pair {pairs.length}
        </text>
      </svg>
    </section>
  );
}
