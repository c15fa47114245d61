import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { Badge } from "../components/Badge";
import { Card } from "../components/Card";
import { Empty } from "../components/Empty";
import { countText } from "../format";
import { here, navigate, useQuery } from "../router";
import type { Status } from "../types";
import type { Acting } from "./Acknowledge";
import { Counts, Filters, Switch } from "./Filters";
import { reachOf } from "./IntervalBar";
import { isWholeSuite } from "./notes";
import { RowView } from "./RowView";
import { countOf, isWhole, PAGE_ROWS, rowCount, wantsAllRows } from "./source";
import type { Row } from "./types";
import { AXIS, choose, filtered, grouped, inScope, rowKey, sorted } from "./view";

function Column({
  name,
  title,
  order,
}: {
  name: string;
  title: string;
  order: string;
}): JSX.Element {
  const [up, down] = [order === name, order === `-${name}`];
  return (
    <th
      class={name === "name" ? "" : "number"}
      aria-sort={up ? "ascending" : down ? "descending" : undefined}
    >
      <button
        class="plain"
        onClick={() => {
          choose({ sort: up ? `-${name}` : down ? null : name });
        }}
      >
        {title}
        {(up || down) && <span aria-hidden="true">{up ? "↑" : "↓"}</span>}
      </button>
    </th>
  );
}

function Pager({ page, count }: { page: number; count: number }): JSX.Element {
  const [from, to] = [(page - 1) * PAGE_ROWS, Math.min(count, page * PAGE_ROWS)];
  const turn = (step: number) => (event: Event) => {
    if (event.target instanceof Element) event.target.closest(".card")?.scrollIntoView();
    navigate(here({ page: page + step, row: null }));
  };
  return (
    <nav class="row" aria-label="Pages">
      <small class="number">
        {from + 1}–{to} of {count.toLocaleString("en")}
      </small>
      <button disabled={from === 0} onClick={turn(-1)}>
        Previous
      </button>
      <button disabled={to === count} onClick={turn(1)}>
        Next
      </button>
    </nav>
  );
}

/** What tells a row from the others, beyond its name. */
function labeller(rows: Row[]): (row: Row) => string {
  const testbeds = rows.some((row) => row.testbed !== rows[0]?.testbed);
  const kinds = new Set(rows.map((row) => row.evidence));
  kinds.delete("unaffected");
  return ({ suite, group, name, instrument, device, testbed, evidence }) =>
    [
      suite,
      !name.includes(group ?? "") && group,
      !isWholeSuite({ suite, name }) && instrument,
      device,
      testbeds && testbed,
      kinds.size > 1 && kinds.has(evidence) && evidence,
    ]
      .filter(Boolean)
      .join(" · ");
}

function sharesReason(row: Row, above?: Row): boolean {
  return above?.evidence === "unaffected" && above.reason === row.reason;
}

/** One page of the rows. An open row brings its own page. */
function Table({
  rows,
  query,
  size,
  ...acting
}: Acting & {
  rows: Row[];
  query: URLSearchParams;
  size: (title: string) => number | undefined;
}): JSX.Element {
  const [order, grouping, open] = [
    query.get("sort") ?? "",
    query.get("group") ?? "verdict",
    query.get("row"),
  ];
  // Verdicts keep their order however the rows are sorted; other groups follow their first row.
  const groups = grouped(grouping === "verdict" ? rows : sorted(rows, order), grouping);
  const all = [...groups.values()].flatMap((members) => sorted(members, order));
  const opened = open === null ? -1 : all.findIndex((row) => rowKey(row) === open);
  const asked =
    opened < 0 ? Math.floor(Number(query.get("page"))) || 1 : 1 + Math.floor(opened / PAGE_ROWS);
  const page = Math.max(1, Math.min(asked, Math.ceil(all.length / PAGE_ROWS)));
  const shown = all.slice((page - 1) * PAGE_ROWS, page * PAGE_ROWS);
  const [reach, label] = [reachOf(shown), labeller(acting.report.benchmarks)];
  return (
    <>
      <table class="report-rows" data-page={page}>
        <thead>
          <tr>
            <Column name="name" title="Benchmark" order={order} />
            <Column name="base" title="Base" order={order} />
            <Column name="head" title="Head" order={order} />
            <Column name="change" title="Change" order={order} />
            <th class="interval">← worse · better →</th>
          </tr>
        </thead>
        {[...grouped(shown, grouping)].map(([title, members]) => (
          <tbody key={title}>
            {title && (
              <tr class="report-group">
                <th colSpan={5} scope="rowgroup">
                  {grouping === "verdict" ? <Badge word={title} /> : title}{" "}
                  <small>
                    {countText(size(title) ?? groups.get(title)?.length ?? 0, "benchmark")}
                  </small>
                </th>
              </tr>
            )}
            {members.map((row, index) => (
              <RowView
                key={rowKey(row)}
                {...acting}
                row={row}
                reach={reach}
                label={label(row)}
                open={row === all[opened]}
                badge={grouping !== "verdict"}
                repeats={grouping === "reason" || sharesReason(row, members[index - 1])}
              />
            ))}
          </tbody>
        ))}
      </table>
      <footer class="row">
        <small class="spacer">
          A bar is the change's interval, and the grey band is the threshold.
        </small>
        {all.length > PAGE_ROWS && <Pager page={page} count={all.length} />}
      </footer>
    </>
  );
}

export function Benchmarks(acting: Acting): JSX.Element {
  const { report } = acting;
  const query = useQuery();
  const whole = isWhole(report);
  const scope = useMemo(
    () => inScope(report.benchmarks, query),
    [report, query.get("instrument"), query.get("testbed")],
  );
  const found = filtered(scope, query);
  const byStatus = grouped(found, "verdict");
  const only = query.get("status");
  const rows = only ? (byStatus.get(only) ?? []) : found;
  if (rowCount(report) === 0)
    return <Empty title="No benchmarks">Neither side gave any results.</Empty>;

  const narrowing = [...query.keys()].filter(
    (name) => name.startsWith(AXIS) || ["q", "status", "instrument", "testbed"].includes(name),
  );
  // Some of the rows would give a wrong answer to any of these.
  const early =
    !whole && (narrowing.length > 0 || ["sort", "group", "page"].some((name) => query.has(name)));
  const count = (status: Status): number =>
    whole ? (byStatus.get(status)?.length ?? 0) : countOf(report, status);
  const clear = (): void => {
    choose(Object.fromEntries(narrowing.map((name) => [name, null])));
  };
  return (
    <Card
      title="Benchmarks"
      aside={
        <div class="row">
          <Switch query={query} rows={report.benchmarks} field="instrument" />
          <Switch query={query} rows={report.benchmarks} field="testbed" />
          <small class="report-total" role="status">
            {whole && narrowing.length > 0 && `${rows.length.toLocaleString("en")} of `}
            {rowCount(report).toLocaleString("en")} in all
            {!whole && wantsAllRows(report, query) && ", loading"}
          </small>
          {!wantsAllRows(report, query) && (
            <a class="button" href={here({ page: 1 })}>
              Load every row
            </a>
          )}
        </div>
      }
    >
      <div class="row report-tools">
        <Counts only={only} count={count} />
        <Filters query={query} rows={scope} />
      </div>
      {early ? (
        <p class="loading">Loading…</p>
      ) : rows.length > 0 ? (
        <Table
          {...acting}
          rows={rows}
          query={query}
          size={(title) => (whole ? undefined : count(title as Status))}
        />
      ) : (
        <Empty title="No benchmark fits">
          <button onClick={clear}>Clear the filters</button>
        </Empty>
      )}
    </Card>
  );
}
