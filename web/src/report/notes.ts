// What a row's figures mean, in words.
import { countText, intervalText, shortCommit, valueText } from "../format";
import { SIDES, type Row, type Side } from "./types";

export function unitOf(row: Row, side: Side): string {
  return side === "base" ? (row.base_unit ?? row.unit) : row.unit;
}

/** Its instrument repeats exactly, so it has neither samples nor pairs. */
export function isExact({ evidence }: Row): boolean {
  return !["paired", "unpaired", "unaffected"].includes(evidence);
}

/** It stands for all of a suite's benchmarks, whose names are not known. */
export function isWholeSuite({ suite, name }: Pick<Row, "suite" | "name">): boolean {
  return name === `${suite} (the whole suite)`;
}

export function certainty(row: Row): string {
  if (row.change === null) return "";
  if (isExact(row)) return `${row.evidence} once a side`;
  const basis = row.evidence === "paired" ? `over ${countText(row.pairs, "pair")}` : "unpaired";
  if (row.interval === null) return `${basis}, and its noise is unknown`;
  const found = row.status === "regression" || row.status === "improvement";
  const few = row.evidence === "paired" && row.pairs < (found ? 16 : 8);
  return `${few ? "range" : "99% interval"} ${intervalText(row.change, row.interval)}, ${basis}`;
}

export function notesText(row: Row): string {
  const notes = row.output_changed ? ["output changed"] : [];
  if (row.base_commit !== undefined) notes.push(`the base is from ${shortCommit(row.base_commit)}`);
  if (row.head_commit !== undefined) notes.push(`the head is from ${shortCommit(row.head_commit)}`);
  if (row.cause_code === "unguarded") notes.push("no guard pair confirms it");
  if (row.work_changed) notes.push("the work in an iteration changed, so the rate is judged");
  if (row.batch_changed) {
    const times = SIDES.map((side) => valueText(row.metrics[side].batch_time_ns ?? null, "ns"));
    notes.push(`batch time ${times.join(" → ")}`);
  }
  const before = row.metrics.base.max_error;
  const after = row.metrics.head.max_error;
  if (before !== undefined && after !== undefined && before !== after) {
    const figure = (error: number): string => (error === 0 ? "0" : error.toExponential(1));
    notes.push(
      `${after < before ? "more" : "less"} accurate: max_error ${figure(before)} → ${figure(after)}`,
    );
  }
  if (row.grown_memory !== undefined) {
    const name = row.grown_memory;
    const sizes = SIDES.map((side) => Number(row.metrics[side][name]?.toPrecision(4)));
    notes.push(`${name} ${sizes.join(" → ")}, which does not gate`);
  }
  const unit = row.profile_unit ?? row.unit;
  const grown = row.grew_most?.map(([name, amount]) => `${name} +${valueText(amount, unit)}`);
  if (grown && (grown.length > 1 || row.cause === undefined))
    notes.push(`grew most: ${grown.join(", ")}`);
  return notes.join("; ");
}

/** In bytes a second, if the benchmark says how many it moves. */
export function bandwidth(row: Row, side: Side): number | null {
  const [value, bytes] = [row[side], row.metrics[side].bytes];
  return bytes && value && unitOf(row, side) === "ns" ? (1e9 * bytes) / value : null;
}

export function rateText(rate: number): string {
  const scale = Math.max(0, Math.min(4, Math.floor(Math.log10(rate) / 3)));
  return `${Number((rate / 1000 ** scale).toPrecision(3))} ${" kMGT".charAt(scale).trim()}B/s`;
}
