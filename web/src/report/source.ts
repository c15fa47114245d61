// Which report a page shows, and how it is loaded.
import { useApi, type Loaded } from "../api";
import { isActive } from "../jobs/JobStatus";
import { address, type Query, useQuery } from "../router";
import { STATUSES, type Job, type Outcome, type Status } from "../types";
import type { Report } from "./types";

/** So many rows come first, and so many are on the page at once. */
export const PAGE_ROWS = 50;
/** Of a larger report, the other rows come only when the address needs them. */
const MOST_ROWS_UNASKED = 5000;

export interface Source {
  project: string;
  /** The API's address for this report, with more in its query. */
  at: (more?: Query) => string;
  /** The address of just this report in a format, though its branch or pull request moves on. */
  pinned: (report: Outcome, format: string) => string;
  /** What names this report in a request's body. */
  subject: (report: Outcome) => object;
}

/** Of the query in `path`, only the range says which report it is. The rest is the view's. */
export function sourceOf(path: string, project: string): Source {
  const { pathname, searchParams } = new URL(path, location.origin);
  const [, kind, number] = /\/(pulls|jobs)\/(\d+)(?:\/report)?$/.exec(pathname) ?? [];
  const range = kind ? {} : { base: searchParams.get("base"), head: searchParams.get("head") };
  return {
    project,
    at: (more) => address(pathname, { ...range, ...more }),
    pinned: ({ head, base }, format) =>
      address(pathname, {
        head: kind === "jobs" ? null : head.commit,
        base: range.base && (base?.commit ?? range.base),
        format,
      }),
    subject: ({ head }) => {
      if (kind === "jobs") return { job: Number(number) };
      if (kind === "pulls") return { pull: Number(number), head: head.commit };
      return { head: head.commit, ...(range.base ? { base: range.base } : {}) };
    },
  };
}

/** The server counts the unaffected among the untouched too. */
export function countOf({ counts }: Outcome, status: Status): number {
  return counts[status] - (status === "untouched" ? counts.unaffected : 0);
}

export function rowCount(report: Outcome): number {
  return STATUSES.reduce((sum, status) => sum + countOf(report, status), 0);
}

export function isWhole(report: Report): boolean {
  return report.benchmarks.length === rowCount(report);
}

export function wantsAllRows(report: Report, query: URLSearchParams): boolean {
  const isOfRows = (name: string): boolean =>
    !["base", "head", "within", "row", "zoom"].includes(name);
  return rowCount(report) <= MOST_ROWS_UNASKED || [...query.keys()].some(isOfRows);
}

/** The worst rows first, and then all. Until there is a report, its route answers with its job. */
export function useReport(source: Source): {
  loaded: Loaded<Report | Job> & { reload: () => void };
  /** Why the rest of the rows did not come. */
  trouble: string | null;
} {
  const waiting = (reply: Report | Job): boolean => "state" in reply && isActive(reply);
  const first = useApi<Report | Job>(source.at({ limit: PAGE_ROWS }), waiting);
  const query = useQuery();
  const cut =
    first.state === "ready" &&
    !("state" in first.value) &&
    !isWhole(first.value) &&
    wantsAllRows(first.value, query);
  const all = useApi<Report | Job>(cut ? source.at() : null, waiting);
  const reload = (): void => {
    first.reload();
    all.reload();
  };
  return {
    loaded: { ...(all.state === "ready" ? all : first), reload },
    trouble: all.state === "error" ? all.message : null,
  };
}
