// Lays out the benchmarks of a group along their parameters.
import type { Plot } from "../components/plot";
import { paramText } from "../format";
import { axisText, latestValue } from "./parts";
import type { Benchmark } from "./types";

const FACTORS: Partial<Record<string, number>> = { k: 1e3, K: 1e3, M: 1e6, G: 1e9 };
const WIDE_RANGE = 20;

/** What "4096", "2^20", "64K" or a shape such as "1920x1080" amounts to; else NaN. */
export function sizeOf(text: string): number {
  const factors = text.replace(/^[([]|,?[)\]]$/g, "").split(/\s*[x×,]\s*/);
  return factors.reduce((product, factor) => {
    const found = /^(-?\d+(?:\.\d+)?(?:e[-+]?\d+)?)(?:\^(\d+))?([kKMG])?$/.exec(factor);
    const [, base = "NaN", power = "1", suffix = ""] = found ?? [];
    return product * Number(base) ** Number(power) * (FACTORS[suffix] ?? 1);
  }, 1);
}

export interface Axis {
  name: string;
  /** By size if all have one, else as first seen. "" stands for a benchmark that lacks it. */
  values: string[];
  /** Only if each value has a size of its own. */
  sizes: number[] | null;
}

export function param(benchmark: Benchmark, name: string): string {
  return Object.hasOwn(benchmark.params, name) ? (benchmark.params[name] ?? "") : "";
}

/** The parameters that vary; first the one that best suits an x axis. */
export function findAxes(group: Benchmark[]): Axis[] {
  const names = new Set(group.flatMap(({ params }) => Object.keys(params)));
  return [...names]
    .map((name) => {
      const values = [...new Set(group.map((each) => param(each, name)))];
      const sized = values.map(sizeOf).every(isFinite);
      if (sized) values.sort((a, b) => sizeOf(a) - sizeOf(b));
      const sizes = values.map(sizeOf);
      return { name, values, sizes: sized && new Set(sizes).size === sizes.length ? sizes : null };
    })
    .filter(({ values }) => values.length > 1)
    .sort((a, b) => Number(!a.sizes) - Number(!b.sizes) || b.values.length - a.values.length);
}

function isWide(numbers: number[]): boolean {
  const least = Math.min(...numbers);
  return least > 0 && Math.max(...numbers) / least >= WIDE_RANGE;
}

export interface Layout {
  plot: Plot;
  /** For each line, the benchmark at each point. */
  cells: (Benchmark | undefined)[][];
}

/** `members` differ only along `x` and `split`. A null `log` lets their range decide. */
export function layOut(
  members: Benchmark[],
  own: Benchmark,
  x: Axis,
  split: Axis | undefined,
  log: boolean | null,
): Layout | null {
  if (members.length === 0) return null;
  const used = (axis: Axis): string[] =>
    axis.values.filter((value) => members.some((each) => param(each, axis.name) === value));
  const [values, labels] = [used(x), split ? used(split) : ["Value"]];
  const cells = labels.map((label) => {
    const line = members.filter((each) => !split || param(each, split.name) === label);
    return values.map((value) => line.find((each) => param(each, x.name) === value));
  });
  const lines = cells.map((line, index) => ({
    label: paramText(labels[index] ?? "") || "none",
    values: line.map((each) => (each ? latestValue(each) : null)),
  }));
  const places = values.map((value, at) => (x.sizes ? sizeOf(value) : at));
  const all = lines.flatMap((line) => line.values).filter((value) => value !== null);
  const plot = {
    x: places,
    xName: x.name,
    xText: (at: number) => `${x.name} = ${paramText(values[at] ?? "") || "none"}`,
    xTick: (at: number) => paramText(values[at] ?? "") || "none",
    ...axisText(members[0]?.unit ?? ""),
    lines,
    bars: !x.sizes,
    logX: x.sizes !== null && log !== false && isWide(places),
    // A bar's length means nothing on a log scale.
    logY: log ?? (x.sizes !== null && isWide(all)),
    fromZero: true,
    start: Math.max(0, values.indexOf(param(own, x.name))),
  };
  return { plot, cells };
}
