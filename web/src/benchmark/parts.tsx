// What the pages about benchmarks share.
import "./benchmark.css";
import type { JSX } from "preact";
import { call } from "../api";
import { Action } from "../components/Action";
import { Name } from "../components/Name";
import type { Plot } from "../components/plot";
import { changeText, paramText, scaled, shortCommit, valueText } from "../format";
import { compareLink, historyLink } from "../links";
import { here, navigate } from "../router";
import { useIsAdmin } from "../session";
import type { Benchmark, Moment } from "./types";

/** Null too if it has since failed, been skipped or been removed. */
export function latestValue({ recent, latest }: Benchmark): number | null {
  if (latest !== "measured") return null;
  return recent.filter((value) => value !== null).at(-1) ?? null;
}

/** One step for each commit: by date, a busy day would be a blot. */
export function commitAxis(moments: Moment[]): Pick<Plot, "x" | "xName" | "xText" | "xTick"> {
  const date = (at: number): Date => new Date(moments[at]?.time ?? 0);
  const days = (date(moments.length - 1).getTime() - date(0).getTime()) / 864e5;
  const year = days > 300 ? "numeric" : undefined;
  const brief = new Intl.DateTimeFormat("en", { year, month: "short", day: "numeric" });
  const full = new Intl.DateTimeFormat("en", { dateStyle: "medium", timeStyle: "short" });
  return {
    x: moments.map((_, at) => at),
    xName: "Date",
    xText: (at) => full.format(date(at)),
    xTick: (at) => (days < 2 ? shortCommit(moments[at]?.commit ?? "") : brief.format(date(at))),
  };
}

export function CommitLink(props: { project: string; moment: Moment | undefined }): JSX.Element {
  const { commit = "", subject } = props.moment ?? {};
  return (
    <>
      <a href={compareLink(props.project, commit)}>
        <code>{shortCommit(commit)}</code>
      </a>{" "}
      {subject}
    </>
  );
}

/** The size that nine in ten of the steps from one value to the next stay within. */
function usualStep(values: number[]): number {
  const steps = values.slice(1).map((value, at) => Math.abs(Math.log(value / (values[at] ?? 0))));
  return steps.length < 4
    ? 0
    : (steps.sort((a, b) => a - b)[Math.floor(0.9 * (steps.length - 1))] ?? 0);
}

/** A change in words. It has no colour if the values that it is `among` often step as far. */
export function Change({
  change,
  unit,
  among = [],
}: {
  change: number;
  unit?: string | null;
  among?: number[];
}): JSX.Element {
  if (Math.abs(change) < 0.0005) return <span class="change untouched">no change</span>;
  const tone = change < 0 ? "regression" : "improvement";
  const isNoise = Math.abs(Math.log1p(change)) <= usualStep(among);
  return (
    <span class={`change number ${isNoise ? "untouched" : tone}`}>
      {changeText(change, unit ?? undefined)}
      {isNoise && <small> (within the noise)</small>}
    </span>
  );
}

/** It spans at least a tenth of the value, so that a steady benchmark looks steady. */
export function Sparkline({ values }: { values: (number | null)[] }): JSX.Element {
  const known = values.filter((value) => value !== null);
  const [low, high] = [Math.min(...known), Math.max(...known)];
  const range = Math.max(high - low, Math.abs(high) / 10) || 1;
  const points = values.flatMap((value, at) => {
    if (value === null) return [];
    const x = values.length > 1 ? 3 + (94 * at) / (values.length - 1) : 97;
    return `${x.toFixed(1)} ${(14 - (22 * (value - (low + high) / 2)) / range).toFixed(1)}`;
  });
  return (
    <svg class="sparkline" viewBox="0 0 100 28" aria-hidden="true">
      {known.length > 0 && <path d={`M${points.join("L")}`} />}
      {known.length > 0 && <path class="end" d={`M${points.at(-1) ?? ""}h0`} />}
    </svg>
  );
}

interface LinkProps {
  project: string;
  benchmark: Benchmark;
  testbed: string | null;
  branch?: string | null;
}

export function BenchmarkLink({ project, benchmark, testbed, branch }: LinkProps): JSX.Element {
  const onBranch = branch ? `&branch=${encodeURIComponent(branch)}` : "";
  return (
    <a class="benchmark-link" href={historyLink(project, { ...benchmark, testbed }) + onBranch}>
      <Name name={benchmark.name} />
    </a>
  );
}

export function kindText({ suite, instrument }: Pick<Benchmark, "suite" | "instrument">): string {
  return [suite, instrument.replaceAll("_", " ")].filter(Boolean).join(" · ");
}

interface ChoiceProps {
  label: string;
  value: string;
  options: string[];
  /** A parameter of the address, or what to do instead. */
  set: string | ((value: string) => void);
}

/** Plain text while there is nothing to choose. */
export function Choice({ label, value, options, set }: ChoiceProps): JSX.Element {
  const all = [...new Set([...options, value])];
  const choose = (chosen: string): void => {
    if (typeof set === "string") navigate(here({ [set]: chosen, cursor: null }));
    else set(chosen);
  };
  if (all.length === 1)
    return (
      <span class="choice">
        <span class="quiet">{label}</span> {paramText(value) || "none"}
      </span>
    );
  return (
    <label class="choice">
      <span class="quiet">{label}</span>
      <select
        name={label}
        value={value}
        onChange={(event) => {
          choose(event.currentTarget.value);
        }}
      >
        {all.map((option) => (
          <option key={option} value={option}>
            {paramText(option) || "none"}
          </option>
        ))}
      </select>
    </label>
  );
}

interface ArchiveProps {
  project: string;
  benchmark: Benchmark;
  onDone: () => void;
  class?: string;
}

export function Archive({ project, benchmark, ...rest }: ArchiveProps): JSX.Element | null {
  const { id, archived, name } = benchmark;
  if (!useIsAdmin(project)) return null;
  const path = `/projects/${project}/benchmarks/archive`;
  return (
    <Action {...rest} run={() => call("POST", path, { id, archived: !archived })}>
      {archived ? "Restore" : "Archive"}
      <span class="unseen"> {name}</span>
    </Action>
  );
}

/** A switch that is kept in the address. */
export function Toggle(props: { label: string; name: string; on: boolean }): JSX.Element {
  return (
    <label class="choice">
      <input
        type="checkbox"
        name={props.name}
        checked={props.on}
        onChange={() => {
          navigate(here({ [props.name]: props.on ? 0 : 1 }), true);
        }}
      />
      {props.label}
    </label>
  );
}

/** Ticks get the digits that tell them apart, where three might not. */
export function axisText(unit: string): Pick<Plot, "yText" | "yTick"> {
  const yTick = (value: number): string => {
    const [size, name] = scaled(value, unit) ?? [value, unit];
    return value ? `${Number(size.toPrecision(6))} ${name}` : "0";
  };
  return { yText: (value) => valueText(value, unit), yTick };
}

/** `address` leaves out what is empty, but to the API an empty suite is a choice too. */
export function withSuite(path: string, suite: string): string {
  return suite ? path : `${path}&suite=`;
}
