import type { JSX } from "preact";
import { useApi } from "../api";
import { Await } from "../components/Await";
import { sentence } from "../format";
import { historyLink } from "../links";
import type { Job } from "../types";
import { Acknowledge, type Acting } from "./Acknowledge";
import { Distributions, Pairs } from "./charts";
import { Environment, SideBySide } from "./Environment";
import { FlameGraph } from "./FlameGraph";
import { GpuActivity } from "./GpuActivity";
import { RowCode } from "./Kernels";
import { bandwidth, certainty, isExact, isWholeSuite, rateText } from "./notes";
import {
  SIDES,
  type DeepReport,
  type DeepRow,
  type Facts,
  type Report,
  type Row,
  type Side,
} from "./types";
import { rowKey } from "./view";

/** NVBench gives the share itself. A GPU's peak says nothing of what ran on the CPU. */
function shareOfPeak(row: DeepRow, side: Side): number | undefined {
  const peak = Number(row.environment[side]["gpu.peak_bytes_per_s"]);
  const rate = bandwidth(row, side);
  return rate !== null && peak > 0 && row.device !== "cpu"
    ? rate / peak
    : row.metrics[side].bandwidth_utilization;
}

function Bandwidth({ row }: { row: DeepRow }): JSX.Element | null {
  const sides = SIDES.map((side) => ({
    side,
    rate: bandwidth(row, side),
    share: shareOfPeak(row, side),
  }));
  const ofPeak = sides.some(({ share }) => share !== undefined);
  const most = Math.max(...sides.map(({ rate }) => rate ?? 0));
  if (!ofPeak && most === 0) return null;
  return (
    <section class="report-bandwidth">
      <h3>Bandwidth</h3>
      {sides.map(({ side, rate, share }) => (
        <div key={side} class={`side-${side}`}>
          <span class="quiet">{side}</span>
          <svg class="report-chart" height="10" aria-hidden="true">
            <rect class="band" width="100%" height="10" rx="3" />
            <rect
              class="dot"
              width={`${100 * Math.min(1, ofPeak ? (share ?? 0) : (rate ?? 0) / most)}%`}
              height="10"
              rx="3"
            />
          </svg>
          <span class="number">
            {[
              rate !== null && rateText(rate),
              share !== undefined && `${(100 * share).toFixed(1)}% of peak`,
            ]
              .filter(Boolean)
              .join(" · ") || "–"}
          </span>
        </div>
      ))}
    </section>
  );
}

function figures(row: Row, side: Side): Facts {
  const text = (value = 0): string =>
    Number.isSafeInteger(value)
      ? value.toLocaleString("en")
      : Number(value.toPrecision(4)).toString();
  return Object.fromEntries(
    Object.entries(row.metrics[side]).map(([name, value]) => [
      name,
      `${text(value)} ${row.metric_units?.[name] ?? ""}`.trimEnd(),
    ]),
  );
}

function Evidence({ row, report }: { row: DeepRow; report: Report }): JSX.Element {
  const [base, head] = [figures(row, "base"), figures(row, "head")];
  return (
    <>
      <GpuActivity row={row} />
      <RowCode row={row} report={report} />
      <FlameGraph row={row} />
      <div class="columns">
        {!isExact(row) && <Distributions row={row} />}
        {!isExact(row) && <Pairs row={row} />}
        <Bandwidth row={row} />
        {Object.keys({ ...base, ...head }).length > 0 && (
          <SideBySide title="Metric" base={base} head={head} />
        )}
      </div>
      <Environment title="Environment" {...row.environment} />
    </>
  );
}

/** An open row that was not measured, and so has nothing to draw. */
export function UnaffectedDetail({ row, project }: { row: Row; project: string }): JSX.Element {
  return (
    <div class="row">
      <span class="spacer">{sentence(`not measured: ${row.reason ?? ""}`)}</span>
      {!isWholeSuite(row) && (
        <a class="button" href={historyLink(project, row)}>
          History
        </a>
      )}
    </div>
  );
}

/** An open row. Only now are its samples read. */
export function Detail({ row, ...acting }: Acting & { row: Row }): JSX.Element {
  const { name, suite, instrument, testbed } = row;
  const loaded = useApi<DeepReport | Job>(
    acting.source.at({ benchmark: name, suite, instrument, testbed }),
  );
  const threshold = `the threshold is ${Number((100 * row.threshold).toPrecision(3))}%`;
  return (
    <div class="stack">
      <div class="row">
        <span class="spacer">
          {sentence([certainty(row), threshold].filter(Boolean).join("; "))}
        </span>
        <Acknowledge {...acting} row={row} />
        <a class="button" href={historyLink(acting.source.project, row)}>
          History
        </a>
      </div>
      <Await loaded={loaded}>
        {(reply) => {
          const same = !("state" in reply) && reply.head.commit === acting.report.head.commit;
          const deep = same && reply.benchmarks.find((each) => rowKey(each) === rowKey(row));
          return deep ? (
            <Evidence row={deep} report={reply} />
          ) : (
            <p class="notice">
              This report has changed.{" "}
              <button
                onClick={() => {
                  acting.reload();
                  loaded.reload();
                }}
              >
                Load it again
              </button>
            </p>
          );
        }}
      </Await>
    </div>
  );
}
