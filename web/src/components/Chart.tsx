import "uplot/dist/uPlot.min.css";
import "./chart.css";
import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import uPlot from "uplot";
import { navigate } from "../router";
import { useTheme } from "../shell/theme";
import { lineLook, type Plot, plotData, plotOptions, type Span } from "./plot";

interface Props {
  /** What it shows, for those who cannot see it. */
  label: string;
  /** Keep it the same object while its data stays the same: a new one is drawn anew. */
  plot: Plot;
  /** More about a point, for the readout and the table. */
  detail?: (at: number) => ComponentChildren;
  /** The page that a click on a point, or Enter, leads to. */
  link?: (at: number) => string;
  /** Lets the reader zoom: the first and last point to show, or null for all. */
  onZoom?: (span: Span | null) => void;
}

const TABLE_ROWS = 200;

function Swatch({ index }: { index: number }): JSX.Element {
  const { colour, dash } = lineLook(index);
  return (
    <svg width="22" height="8" aria-hidden="true">
      <path d="M0 4H22" stroke={`var(${colour})`} stroke-width="2" stroke-dasharray={dash.join()} />
    </svg>
  );
}

function cell(plot: Plot, value: number | null | undefined): string {
  return value === null || value === undefined ? "–" : plot.yText(value);
}

function DataTable({ plot, detail, span }: Props & { span: Span }): JSX.Element {
  const [rows, setRows] = useState(TABLE_ROWS);
  const places = plot.x.map((_, at) => at).slice(span[0], span[1] + 1);
  return (
    <div class="scroll chart-table" tabIndex={0}>
      <table class="table">
        <thead>
          <tr>
            <th>{plot.xName}</th>
            {plot.lines.map((line) => (
              <th key={line.label} class="number">
                {line.label}
              </th>
            ))}
            {detail && <th>Details</th>}
          </tr>
        </thead>
        <tbody>
          {places.slice(0, rows).map((at) => (
            <tr key={at}>
              <th scope="row">{plot.xText(at)}</th>
              {plot.lines.map((line) => (
                <td key={line.label} class="number">
                  {cell(plot, line.values[at])}
                </td>
              ))}
              {detail && <td class="chart-detail">{detail(at)}</td>}
            </tr>
          ))}
        </tbody>
      </table>
      {places.length > rows && (
        <button
          onClick={() => {
            setRows(places.length);
          }}
        >
          Show all rows
        </button>
      )}
    </div>
  );
}

/** The span that is `factor` times as wide around a point; null once that is everything. */
function zoomed([from, to]: Span, at: number, factor: number, count: number): Span | null {
  const width = Math.max(2, Math.round((to - from) * factor));
  if (width >= count - 1) return null;
  const first = Math.max(0, Math.min(at - Math.floor(width / 2), count - 1 - width));
  return [first, first + width];
}

/** Lines over a shared x. Below it, a readout follows the pointer, a finger or the arrow keys. */
export function Chart(props: Props): JSX.Element {
  const { label, plot, detail, link, onZoom } = props;
  const theme = useTheme();
  const frame = useRef<HTMLDivElement>(null);
  const drawn = useRef<uPlot>();
  const latest = useRef(props);
  latest.current = props;
  const [pointed, setPointed] = useState<number>();
  const [tabled, setTabled] = useState(false);
  const span = plot.span ?? [0, plot.x.length - 1];
  const inView = (place: number): number => Math.max(span[0], Math.min(place, span[1]));
  const at = inView(pointed ?? plot.start ?? span[1]);

  useLayoutEffect(() => {
    const box = frame.current;
    if (!box) return;
    const select = (chosen: Span): void => latest.current.onZoom?.(chosen);
    const options = plotOptions(plot, box.clientWidth, setPointed, onZoom && select);
    const chart = (drawn.current = new uPlot(options, plotData(plot), box));
    let pressedAt = NaN;
    const follow = (event: PointerEvent): void => {
      const left = event.clientX - chart.over.getBoundingClientRect().left;
      if (event.pointerType !== "mouse") chart.setCursor({ left, top: 0 });
    };
    chart.over.addEventListener("pointermove", follow);
    chart.over.addEventListener("pointerdown", (event) => {
      // A tap only points, since a finger cannot hover first.
      pressedAt = event.pointerType === "mouse" && event.button === 0 ? event.clientX : NaN;
      follow(event);
    });
    chart.over.addEventListener("pointerup", (event) => {
      const place = chart.cursor.idx ?? null;
      const to = place === null ? undefined : latest.current.link?.(place);
      if (to !== undefined && Math.abs(event.clientX - pressedAt) < 4) navigate(to);
    });
    const resizer = new ResizeObserver(() => {
      if (box.clientWidth !== chart.width)
        chart.setSize({ width: box.clientWidth, height: chart.height });
    });
    resizer.observe(box);
    return () => {
      resizer.disconnect();
      chart.destroy();
    };
  }, [plot, theme]);

  const point = (place: number): void => {
    const chart = drawn.current;
    chart?.setCursor({ left: chart.valToPos(plot.x[inView(place)] ?? 0, "x"), top: 0 });
    setPointed(inView(place));
  };
  const zoom = (factor: number): void => onZoom?.(zoomed(span, at, factor, plot.x.length));
  const press = (event: KeyboardEvent): void => {
    const places = { ArrowLeft: at - 1, ArrowRight: at + 1, Home: span[0], End: span[1] };
    const factors = { "+": 0.5, "=": 0.5, "-": 2, Escape: Infinity };
    const { key } = event;
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    if (key in places) point(places[key as keyof typeof places]);
    else if (key in factors && onZoom) zoom(factors[key as keyof typeof factors]);
    else if (key === "Enter" && link) navigate(link(at));
    else return;
    event.preventDefault();
  };
  const zoomButton = (text: string, factor: number, disabled: boolean): JSX.Element => (
    <button
      class="plain"
      disabled={disabled}
      onClick={() => {
        zoom(factor);
      }}
    >
      {text}
    </button>
  );
  return (
    <div class="chart">
      <div
        ref={frame}
        class={link ? "chart-frame linked" : "chart-frame"}
        role="application"
        aria-label={`${label}. The arrow keys move from point to point.`}
        tabIndex={0}
        onKeyDown={press}
      />
      <div class="chart-readout" aria-live="polite">
        <div class="row">
          <span class="quiet">{plot.xText(at)}</span>
          {plot.lines.map((line, index) => (
            <span key={line.label} class="chart-key">
              {plot.lines.length > 1 && <Swatch index={index} />}
              {plot.lines.length > 1 && line.label}
              <b class="number">{cell(plot, line.values[at])}</b>
            </span>
          ))}
        </div>
        {detail && <div>{detail(at)}</div>}
      </div>
      <div class="row chart-tools">
        {onZoom && zoomButton("Zoom in", 0.5, span[1] - span[0] <= 2)}
        {onZoom && zoomButton("Zoom out", 2, !plot.span)}
        <button
          class="plain"
          aria-expanded={tabled}
          onClick={() => {
            setTabled(!tabled);
          }}
        >
          {tabled ? "Hide table" : "Table"}
        </button>
      </div>
      {tabled && <DataTable {...props} span={span} />}
    </div>
  );
}
