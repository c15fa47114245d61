// The replies about benchmarks over time. docs/api.md is the reference.

export interface Benchmark {
  id: number;
  name: string;
  suite: string;
  instrument: string;
  group: string | null;
  params: Partial<Record<string, string>>;
  archived: boolean;
  unit: string | null;
  better: "lower" | "higher" | null;
  /** For each of the newest commits, oldest first. */
  recent: (number | null)[];
}

export interface Window {
  branch: string;
  testbed: string | null;
  testbeds: string[];
}

export interface Listing extends Window {
  total: number;
  benchmarks: Benchmark[];
  next: number | null;
}

export interface Moment {
  commit: string;
  subject: string | null;
  time: string;
}

export interface TrendsReply extends Window {
  points: (Moment & { index: number })[];
  movers: (Benchmark & { commit: string; before: number; after: number; change: number })[];
  noisiest: (Benchmark & { noise: number })[];
}

export interface Source {
  suite: string;
  instrument: string;
  testbed: string;
  branch: string;
}

export interface Point extends Moment {
  value: number;
  low: number | null;
  high: number | null;
  unit: string;
  better: "lower" | "higher";
}

export interface Difference {
  key: string;
  base: string;
  head: string;
}

export interface ChangePoint {
  commit: string;
  change: number;
  before: number;
  after: number;
  unit: string;
  good: string;
  bad: string;
  environment: Difference[];
}

export interface History {
  points: Point[];
  environment_changes: { commit: string; fields: Difference[] }[];
  change_points: ChangePoint[];
  next: number | null;
}
