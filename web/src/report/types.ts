// Short names for the parts of a report.
import type { Schemas } from "../types";

export const SIDES = ["base", "head"] as const;
export type Side = (typeof SIDES)[number];
export type Facts = Partial<Schemas["Strings"]>;

export type Report = Schemas["Report"];
export type Row = Schemas["Row"];
export type Call = Schemas["Costs"][number];
export type KernelFacts = Schemas["Kernel"];
export type KernelChange = Report["kernels"][number];

/** With `?benchmark=`, every row has these fields. */
export type DeepRow = Row & Required<Pick<Row, "samples" | "pair_changes" | "environment">>;
export type DeepReport = Omit<Report, "benchmarks"> & { benchmarks: DeepRow[] };
