// What only the report's pages read of the API's replies.
import type { Commit, Report as Whole, Row as Brief } from "../types";

export const SIDES = ["base", "head"] as const;
export type Side = (typeof SIDES)[number];
export type Facts = Partial<Record<string, string>>;

export interface Row extends Brief {
  params: Facts;
  threshold: number;
  acknowledgement?: { id: number; by: string; reason: string; change: number; time: string };
}

/** A row that was asked for by name. */
export interface DeepRow extends Row {
  samples: Record<Side, number[]>;
  pair_changes: Record<"best" | "mean", number | null>[];
  environment: Record<Side, Facts>;
}

export interface Report<R = Row> extends Omit<Whole, "benchmarks" | "commits"> {
  benchmarks: R[];
  commits: (Commit & { time: string | null })[];
}
