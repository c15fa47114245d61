// The API's replies, as far as the dashboard reads them. docs/api.md is the reference.

export type Conclusion = "pass" | "neutral" | "incomplete" | "fail";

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
  default_branch: string | null;
  public: boolean;
  measure: "all" | "ready" | "labelled" | "none";
  label: string;
  runner_labels: string[];
  informational: boolean;
  build_network: boolean;
  poll: string;
  drift_tag: string | null;
  drift_every: string;
  notifies: boolean;
  notify_error?: string | null;
  webhook_url: string;
  /** Only in the reply that made it. */
  webhook_secret?: string;
  forge: {
    kind: string;
    api_url: string | null;
    repo: string | null;
    app_id: string | null;
    posts: boolean;
    error?: string | null;
  };
}

export interface Token {
  id: number;
  name: string;
  role: "admin" | "runner" | "upload" | "read";
  project: string | null;
  created: string;
  /** Only in the reply that made it. */
  token?: string;
}

export interface Bisection {
  result: "found" | "range" | "no_change";
  benchmark: string;
  suite: string;
  instrument: string;
  good: string;
  bad: string;
  searched: number;
  suspects: Omit<Commit, "measured">[];
  steps: {
    purpose: "ends" | "search" | "confirm";
    base: string;
    commit: string;
    subject: string | null;
    side: "good" | "bad" | "between" | "unclear" | "skipped";
    change: number | null;
    low: number | null;
    high: number | null;
    pairs: number;
    reason: string | null;
  }[];
}

export interface Job {
  id: number;
  project: string;
  state: "held" | "queued" | "running" | "done" | "failed" | "cancelled";
  reason: string | null;
  origin: "pull_request" | "merge_queue" | "push" | "drift" | "backfill" | "api";
  kind: "pair" | "bisect" | "list" | "single";
  /** These two are a bisection's. */
  benchmark?: string;
  outcome?: Bisection;
  pull: number | null;
  title: string | null;
  base: string | null;
  head: string;
  base_branch: string | null;
  head_branch: string | null;
  filter: string | null;
  untrusted: boolean;
  testbed: string | null;
  attempt: number;
  runner: string | null;
  progress?: { phase: string; fraction: number };
  conclusion?: Conclusion;
  summary?: string;
  created: string;
  started: string | null;
  finished: string | null;
}

export interface Run {
  commit: string;
  branch: string | null;
  subject: string | null;
  environment: Partial<Record<string, string>>;
}

export interface Commit {
  commit: string;
  subject: string | null;
  author: string | null;
  measured: boolean;
}

export type Evidence = "paired" | "unpaired" | "mixed";

export interface Warning {
  testbed?: string;
  code: string;
  message: string;
  fields?: { key: string; base: string; head: string }[];
}

export interface Row {
  name: string;
  suite: string;
  group: string | null;
  instrument: string;
  device: string | null;
  testbed: string;
  evidence: Evidence | "simulated";
  /** What this row alone would make of the report. */
  conclusion: Conclusion;
  acceptable: boolean;
  acknowledged: boolean;
  doubtful: boolean;
  base_commit?: string;
  status: Status;
  reason?: string;
  unit: string;
  /** Only where it differs from the head's. */
  base_unit?: string;
  base: number | null;
  head: number | null;
  change: number | null;
  interval: [number, number] | null;
  pairs: number;
  output_changed: boolean;
  work_changed?: true;
  batch_changed?: true;
  metrics: Record<"base" | "head", Partial<Record<string, number>>>;
}

/** What a report and each of its sections both have. */
export interface Outcome {
  job?: number;
  evidence: Evidence;
  simulated?: true;
  conclusion: Conclusion;
  summary: string;
  impact: number;
  geomean: number;
  testbed: string | null;
  filter: string | null;
  measuring_s: number;
  base: Run | null;
  head: Run;
  counts: Record<Status, number>;
}

export interface Report extends Outcome {
  sections?: Outcome[];
  commits: Commit[];
  warnings: Warning[];
  benchmarks: Row[];
}
