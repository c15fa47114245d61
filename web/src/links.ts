// The addresses by which one area of the dashboard leads to another.
import { address } from "./router";

export interface BenchmarkKey {
  name: string;
  suite: string;
  instrument: string;
  testbed?: string | null;
}

export function historyLink(
  project: string,
  { name, suite, instrument, testbed }: BenchmarkKey,
): string {
  return address(`/projects/${project}/history`, { benchmark: name, suite, instrument, testbed });
}

export function plotLink(project: string, lines: BenchmarkKey[]): string {
  return address(`/projects/${project}/plot`, { lines: linesText(lines) });
}

export function linesText(lines: BenchmarkKey[]): string {
  const parts = lines.map(({ name, suite, instrument, testbed }) => [
    name,
    suite,
    instrument,
    testbed,
  ]);
  return parts.length ? JSON.stringify(parts) : "";
}

/** Without a base, the head's own report. */
export function compareLink(project: string, head: string, base?: string | null): string {
  return address(`/projects/${project}/compare`, { base, head });
}

export function jobLink(project: string, id: number): string {
  return `/projects/${project}/jobs/${id}`;
}

export function pullLink(project: string, number: number): string {
  return `/projects/${project}/pulls/${number}`;
}
