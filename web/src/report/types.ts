// What only the report's pages read of the API's replies.
import type { Commit, Report as Whole, Row as Brief } from "../types";

export const SIDES = ["base", "head"] as const;
export type Side = (typeof SIDES)[number];
export type Facts = Partial<Record<string, string>>;

export interface Acknowledgement {
  id: number;
  cause: string;
  by: string;
  reason: string;
}

export interface Row extends Brief {
  params: Facts;
  threshold: number;
  /** Places in the report's `kernels`. */
  kernels?: number[];
  grew_most?: Call[];
  acknowledgement?: Acknowledgement;
}

export type Call = [name: string, cycles: number, depth: number];

/** A row that was asked for by name. */
export interface DeepRow extends Row {
  samples: Record<Side, number[]>;
  calls?: Record<Side, Call[]>;
  pair_changes: Record<"best" | "mean", number | null>[];
  environment: Record<Side, Facts>;
}

export interface KernelFacts extends Partial<
  Record<"registers" | "barriers" | "block_size" | `${string}_bytes`, number | null>
> {
  occupancy: number | null;
  hash: string;
}

export interface KernelChange extends Record<Side, KernelFacts | null> {
  name: string;
  brief_name: string;
  arch: string;
  testbed: string;
  summary: string;
  launched_by: { suite: string; group?: string; pattern?: string }[];
}

export interface Report<R = Row> extends Omit<Whole, "benchmarks" | "commits"> {
  benchmarks: R[];
  /** How many rows, and causes of the whole report, wait to be accepted. */
  acceptable: number;
  /** Stands for all that can be accepted, at the sizes on show. */
  fingerprint: string;
  /** Those of the whole report. A row has its own. */
  acknowledgements: Acknowledgement[];
  kernels: KernelChange[];
  kernel_counts: { compared: number; changed: number };
  commits: (Commit & { time: string | null })[];
}
