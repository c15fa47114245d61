// What a Chart draws, and how that is put to uPlot.
/* eslint-disable @typescript-eslint/no-unsafe-enum-assignment -- uPlot's enums exist only as types. */
import uPlot from "uplot";

type Values = (number | null)[];
/** The places of a first and a last point. */
export type Span = [number, number];

export interface Line {
  label: string;
  values: Values;
  /** Drawn as a band around the line. */
  spread?: { low: Values; high: Values };
}

/** An upright line between a point and the one before. */
export interface Mark {
  at: number;
  /** Tells its kind, besides the colour. */
  symbol: string;
  /** A custom property of the style sheet. */
  colour: string;
}

export interface Plot {
  /** Rising, and not empty. Ticks stand only at these. */
  x: number[];
  xName: string;
  /** These two are given a point's place. */
  xText: (at: number) => string;
  xTick?: (at: number) => string;
  yText: (value: number) => string;
  yTick?: (value: number) => string;
  lines: Line[];
  marks?: Mark[];
  logX?: boolean;
  logY?: boolean;
  fromZero?: boolean;
  /** For categories, between which there is nothing. */
  bars?: boolean;
  span?: Span | null;
  /** The point that is read out at first; by default the last. */
  start?: number;
  height?: number;
}

const COLOURS = 6;
const DASHES = [[], [7, 3], [2, 3], [9, 3, 2, 3], [4, 4]];
const FONT = "12px Inter, system-ui, sans-serif";
const LETTER_PX = 7;

export function lineLook(index: number): { colour: string; dash: number[] } {
  return { colour: `--series-${(index % COLOURS) + 1}`, dash: DASHES[index % DASHES.length] ?? [] };
}

function paint(name: string): string {
  return getComputedStyle(document.documentElement).getPropertyValue(name).trim();
}

function spreads(plot: Plot): Values[] {
  return plot.lines.flatMap(({ spread }) => (spread ? [spread.high, spread.low] : []));
}

export function plotData(plot: Plot): uPlot.AlignedData {
  const drawable = (values: Values): Values =>
    plot.logY ? values.map((value) => (value !== null && value > 0 ? value : null)) : values;
  return [plot.x, ...[...plot.lines.map((line) => line.values), ...spreads(plot)].map(drawable)];
}

/** As many points as have room for their labels, none the same as the one before. */
function ticks(chart: uPlot, plot: Plot, [from, to]: Span): number[] {
  const { min = 0, max = 1 } = chart.scales.x ?? {};
  const along = plot.logX ? Math.log : (value: number): number => value;
  const pxPerUnit = (chart.width - 90) / (along(max) - along(min));
  const found: number[] = [];
  let [edge, previous] = [-Infinity, ""];
  plot.x.slice(from, to + 1).forEach((x, offset) => {
    const text = tickText(plot, from + offset);
    const [middle, half] = [along(x) * pxPerUnit, (text.length * LETTER_PX) / 2];
    if (middle - half < edge || text === previous) return;
    found.push(x);
    [edge, previous] = [middle + half + (to - from > 15 ? 36 : 8), text];
  });
  return found;
}

function tickText(plot: Plot, at: number): string {
  const text = (plot.xTick ?? plot.xText)(at);
  return text.length > 20 ? `${text.slice(0, 19)}…` : text;
}

function drawMarks(chart: uPlot, marks: Mark[], x: number[]): void {
  const { ctx, bbox } = chart;
  const px = uPlot.pxRatio;
  ctx.save();
  ctx.font = FONT.replace("12", String(12 * px));
  ctx.textAlign = "center";
  ctx.textBaseline = "bottom";
  ctx.lineWidth = px;
  ctx.setLineDash([3 * px, 3 * px]);
  for (const { at, symbol, colour } of marks) {
    const left = chart.valToPos(((x[at] ?? 0) + (x[at - 1] ?? x[at] ?? 0)) / 2, "x", true);
    if (left < bbox.left || left > bbox.left + bbox.width) continue;
    ctx.strokeStyle = ctx.fillStyle = paint(colour);
    ctx.beginPath();
    ctx.moveTo(left, bbox.top);
    ctx.lineTo(left, bbox.top + bbox.height);
    ctx.stroke();
    ctx.fillText(symbol, left, bbox.top);
  }
  ctx.restore();
}

/** Side by side within each category, in the order of the key. */
function barPaths(plot: Plot, index: number): uPlot.Series.PathBuilder | undefined {
  const width = Math.min(0.7 / plot.lines.length, 0.08 * plot.x.length);
  const offset = (index - plot.lines.length / 2) * width;
  return uPlot.paths.bars?.({
    disp: {
      x0: { unit: 1, values: () => plot.x.map((x) => x + offset + 0.05 * width) },
      size: { unit: 1, values: () => plot.x.map(() => 0.9 * width) },
    },
  });
}

function lineSeries(plot: Plot, index: number): uPlot.Series {
  const { colour, dash } = lineLook(index);
  const stroke = paint(colour);
  const look = { stroke, width: 1.75, dash: dash.map((length) => length * uPlot.pxRatio) };
  return plot.bars
    ? { ...look, fill: `${stroke}55`, paths: barPaths(plot, index), points: { show: false } }
    : { ...look, spanGaps: true, points: { size: 5, space: 9, fill: stroke } };
}

function yRange(plot: Plot, min: number | null, max: number | null): uPlot.Range.MinMax {
  if (min === null || max === null) return [1, 10];
  if (plot.logY) return [min / 1.3, max * 1.3];
  // At least 4% of the value, so that a steady line looks steady.
  const room = Math.max(0.08 * (max - min), 0.02 * Math.abs(max) - (max - min) / 2) || 1;
  return [min >= 0 ? (plot.fromZero ? 0 : Math.max(0, min - room)) : min - room, max + room];
}

function xRange(plot: Plot, [from, to]: Span): uPlot.Range.MinMax {
  const [first, last] = [plot.x[from] ?? 0, plot.x[to] ?? 0];
  if (plot.logX) return [first / 1.15, last * 1.15];
  const room = plot.bars || from === to ? 0.5 : Math.min(0.49, (last - first) / 60);
  return [first - room, last + room];
}

export function plotOptions(
  plot: Plot,
  width: number,
  onPoint: (at: number) => void,
  onSelect?: (span: Span) => void,
): uPlot.Options {
  const span = plot.span ?? [0, plot.x.length - 1];
  const axis = { stroke: paint("--quiet"), font: FONT, ticks: { show: false } };
  let band = plot.lines.length - 1;
  return {
    width,
    height: plot.height ?? 300,
    padding: [18, 24, 0, 0],
    legend: { show: false },
    cursor: {
      y: false,
      drag: { x: onSelect !== undefined, setScale: false, dist: 4 },
      points: plot.bars ? { show: false } : { size: (_, at) => (at > plot.lines.length ? 0 : 9) },
    },
    scales: {
      x: { time: false, distr: plot.logX ? 3 : 1, range: () => xRange(plot, span) },
      y: { distr: plot.logY ? 3 : 1, range: (_, min, max) => yRange(plot, min, max) },
    },
    axes: [
      {
        ...axis,
        size: 28,
        space: 1,
        grid: { show: false },
        splits: (chart) => ticks(chart, plot, span),
        filter: (_, splits) => splits,
        values: (_, splits) => splits.map((x) => tickText(plot, plot.x.indexOf(x))),
      },
      {
        ...axis,
        space: 32,
        grid: { stroke: paint("--line"), width: 1 },
        ...(plot.logY && { splits: (_, __, min, max) => logTicks(min, max) }),
        filter: (_, splits) => splits,
        values: (_, splits) => splits.map(plot.yTick ?? plot.yText),
        size: (_, texts: string[] | null) =>
          14 + LETTER_PX * Math.max(3, ...(texts ?? []).map((text) => text.length)),
      },
    ],
    series: [
      {},
      ...plot.lines.map((_, index) => lineSeries(plot, index)),
      ...spreads(plot).map(() => ({ stroke: "transparent", points: { show: false } })),
    ],
    bands: plot.lines.flatMap(({ spread }, index): uPlot.Band[] =>
      spread
        ? [{ series: [(band += 2), band + 1], fill: `${paint(lineLook(index).colour)}33` }]
        : [],
    ),
    hooks: {
      draw: [
        (chart) => {
          drawMarks(chart, plot.marks ?? [], plot.x);
        },
      ],
      setCursor: [
        ({ cursor }) => {
          if (typeof cursor.idx === "number") onPoint(cursor.idx);
        },
      ],
      setSelect: [
        (chart) => {
          const { left, width: dragged } = chart.select;
          const [from, to] = [chart.posToIdx(left), chart.posToIdx(left + dragged)];
          chart.setSelect({ left: 0, top: 0, width: 0, height: 0 }, false);
          if (to > from) onSelect?.([from, to]);
        },
      ],
    },
  };
}

function logTicks(min: number, max: number): number[] {
  const decades = Math.log10(max / min);
  const steps = decades > 3 ? [1] : decades > 1 ? [1, 2, 5] : [1, 1.5, 2, 3, 5, 7];
  const found: number[] = [];
  for (let power = Math.floor(Math.log10(min)); 10 ** power <= max; power += Math.ceil(decades / 8))
    found.push(...steps.map((step) => step * 10 ** power));
  return found.filter((value) => value >= min && value <= max);
}
