import type { JSX } from "preact";
import { useEffect, useMemo, useState } from "preact/hooks";
import { call, useApi } from "../api";
import { useAttempt } from "../components/Action";
import { Await } from "../components/Await";
import { Card } from "../components/Card";
import { Chart } from "../components/Chart";
import { Empty } from "../components/Empty";
import type { Plot, Span } from "../components/plot";
import { Time } from "../components/Time";
import { countText, shortCommit, valueText } from "../format";
import { type BenchmarkKey, compareLink } from "../links";
import { here, navigate, useQuery } from "../router";
import { Bisect } from "./Bisect";
import { findMarks, type HistoryMark, MarkText } from "./marks";
import { axisText, Change, commitAxis, CommitLink, Toggle } from "./parts";
import type { History, Point } from "./types";

const ZOOM_DIGITS = 12;

/** The address names commits, so that a shared view stays the same as history grows. */
function findSpan(points: Point[], from: string | null, to: string | null): Span | null {
  if (from === null || to === null) return null;
  const place = (prefix: string): number => points.findIndex((p) => p.commit.startsWith(prefix));
  const span: Span = [place(from), place(to)];
  return span[0] >= 0 && span[1] > span[0] ? span : null;
}

function Figures({ project, shown }: { project: string; shown: Point[] }): JSX.Element | null {
  const [first, last] = [shown[0], shown.at(-1)];
  if (!first || !last) return null;
  const values = shown.map(({ value }) => value).sort((a, b) => a - b);
  const text = (place: number): string =>
    valueText(((values[Math.floor(place)] ?? 0) + (values[Math.ceil(place)] ?? 0)) / 2, last.unit);
  const ratio = last.better === "higher" ? last.value / first.value : first.value / last.value;
  const figures = {
    [`At ${shortCommit(last.commit)}`]: valueText(last.value, last.unit),
    Median: text((values.length - 1) / 2),
    Range: `${text(0)} – ${text(values.length - 1)}`,
    [`Since ${shortCommit(first.commit)}`]: first !== last && ratio > 0 && isFinite(ratio) && (
      <a href={compareLink(project, last.commit, first.commit)} title="Compare the two commits">
        <Change change={ratio - 1} unit={last.unit} among={shown.map(({ value }) => value)} />
      </a>
    ),
  };
  return (
    <dl class="figures">
      {Object.entries(figures).map(
        ([name, figure]) =>
          figure && (
            <div key={name}>
              <dt>{name}</dt>
              <dd class="number">{figure}</dd>
            </div>
          ),
      )}
    </dl>
  );
}

function Events(props: {
  project: string;
  benchmark: BenchmarkKey;
  marks: HistoryMark[];
  points: Point[];
}): JSX.Element {
  return (
    <Card title="Marks">
      <ul class="list history-marks" tabIndex={0}>
        {[...props.marks].reverse().map((mark) => (
          <li key={`${mark.at} ${mark.title}`}>
            <div class="grow">
              <MarkText mark={mark} />
              <small>
                <CommitLink project={props.project} moment={props.points[mark.at]} />
              </small>
            </div>
            <Time at={props.points[mark.at]?.time ?? ""} />
            {mark.point && (
              <Bisect project={props.project} benchmark={props.benchmark} point={mark.point} />
            )}
          </li>
        ))}
      </ul>
    </Card>
  );
}

function timePlot(points: Point[], marks: HistoryMark[]): Plot {
  const bound = (side: "low" | "high"): number[] => points.map((p) => p[side] ?? p.value);
  const spread = points.some(({ low }) => low !== null)
    ? { low: bound("low"), high: bound("high") }
    : undefined;
  return {
    ...commitAxis(points),
    lines: [{ label: "Value", values: points.map(({ value }) => value), spread }],
    ...axisText(points[0]?.unit ?? ""),
    marks,
  };
}

interface Props {
  project: string;
  benchmark: BenchmarkKey;
  /** Of the history route, with its query. */
  path: string;
}

function Loaded({ project, benchmark, path, newest }: Props & { newest: History }): JSX.Element {
  const query = useQuery();
  const [pages, setPages] = useState([newest]);
  const older = useAttempt<History>((page) => {
    setPages((later) => [page, ...later]);
  });
  const next = pages[0]?.next ?? null;
  const loadOlder = (): void => {
    older.start(call("GET", `${path}&cursor=${next ?? ""}`));
  };

  const { unit = "", better = "lower" } = newest.points.at(-1) ?? {};
  const [from, to] = [query.get("from"), query.get("to")];
  const [logY, fromZero] = [query.get("log") === "1", query.get("zero") === "1"];
  const { points, marks, plot, leftOut } = useMemo(() => {
    const all = pages.flatMap((page) => page.points);
    const points = all.filter((point) => point.unit === unit);
    const marks = findMarks(pages, new Map(points.map(({ commit }, at) => [commit, at])));
    const plot = { ...timePlot(points, marks), span: findSpan(points, from, to), logY, fromZero };
    return { points, marks, plot, leftOut: all.length - points.length };
  }, [pages, from, to, logY, fromZero]);
  const missing = from !== null && to !== null && !plot.span;
  useEffect(() => {
    if (missing && next !== null) loadOlder();
  }, [missing, next]);

  const [first, last] = plot.span ?? [0, points.length - 1];
  const inView = marks.filter(({ at }) => at >= first && at <= last);
  const zoom = (span: Span | null): void => {
    const [start, end] = (span ?? []).map((at) => points[at]?.commit.slice(0, ZOOM_DIGITS));
    navigate(here({ from: start, to: end }), true);
  };
  const detail = (at: number): JSX.Element => {
    const { low = null, high = null } = points[at] ?? {};
    const own = marks.filter((mark) => mark.at === at);
    return (
      <>
        <CommitLink project={project} moment={points[at]} />
        {low !== null && (
          <small>
            {" "}
            · {valueText(low, unit)} to {valueText(high, unit)}
          </small>
        )}
        {own.map((mark) => (
          <MarkText key={mark.title} mark={mark} />
        ))}
      </>
    );
  };
  const scales = (
    <div class="row choices">
      <Toggle label="From zero" name="zero" on={fromZero} />
      <Toggle label="Log scale" name="log" on={logY} />
    </div>
  );
  return (
    <>
      <Card title="History" aside={scales}>
        <Figures project={project} shown={points.slice(first, last + 1)} />
        <Chart
          label="The value at each commit"
          plot={plot}
          detail={detail}
          link={(at) => compareLink(project, points[at]?.commit ?? "")}
          onZoom={zoom}
        />
        <footer class="benchmark-footer row">
          <small class="spacer">
            {plot.span && `${last - first + 1} of `}
            {countText(points.length, "commit")}; {better} is better.{" "}
            {plot.lines[0]?.spread && "The band is each run's 99% interval. "}
            {leftOut > 0 && `Left out: ${countText(leftOut, "point")} in another unit. `}
            {missing && next === null && "The address's range is not in this history. "}
            Drag to zoom, and click a point for its report.
          </small>
          {plot.span && (
            <a class="button" href={here({ from: null, to: null })}>
              Show all
            </a>
          )}
          {next !== null && (
            <button disabled={older.busy} onClick={loadOlder}>
              Load older
            </button>
          )}
          {older.error}
        </footer>
      </Card>
      {inView.length > 0 && (
        <Events project={project} benchmark={benchmark} marks={inView} points={points} />
      )}
    </>
  );
}

/** One benchmark on one branch and testbed. */
export function Timeline(props: Props): JSX.Element {
  return (
    <Await loaded={useApi<History>(props.path)}>
      {(newest) =>
        newest.points.length === 0 ? (
          <Empty title="No values in this range" />
        ) : (
          <Loaded key={props.path} {...props} newest={newest} />
        )
      }
    </Await>
  );
}
