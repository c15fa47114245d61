// The API's replies, as far as the dashboard reads them. docs/api.md is the reference.

export type Conclusion = "pass" | "neutral" | "fail";

export const STATUSES = [
  "failed",
  "regression",
  "improvement",
  "inconclusive",
  "new",
  "removed",
  "skipped",
  "untouched",
  "ignored",
] as const;
export type Status = (typeof STATUSES)[number];

export interface Project {
  name: string;
  repository: string | null;
  webhook_url: string;
}

export interface Job {
  id: number;
  project: string;
  state: "held" | "queued" | "running" | "done" | "failed" | "cancelled";
  reason: string | null;
  pull: number | null;
  title: string | null;
  head: string;
  head_branch: string | null;
  runner: string | null;
  progress?: { phase: string; fraction: number };
  conclusion?: Conclusion;
  summary?: string;
  created: string;
}

export interface Run {
  commit: string;
  branch: string | null;
  subject: string;
  environment: Partial<Record<string, string>>;
}

export interface Warning {
  code: string;
  message: string;
  fields?: { key: string; base: string; head: string }[];
}

export interface Row {
  name: string;
  suite: string;
  instrument: string;
  device: string | null;
  status: Status;
  reason?: string;
  unit: string;
  base: number | null;
  head: number | null;
  change: number | null;
  interval: [number, number] | null;
  pairs: number;
  output_changed: boolean;
  metrics: Record<"base" | "head", Partial<Record<string, number>>>;
}

export interface Report {
  job: number;
  conclusion: Conclusion;
  summary: string;
  impact: number;
  testbed: string;
  filter: string | null;
  measuring_s: number;
  base: Run | null;
  head: Run;
  counts: Record<Status, number>;
  warnings: Warning[];
  benchmarks: Row[];
}
