// Several benchmarks or testbeds over one branch's commits.
import type { JSX } from "preact";
import { useEffect, useMemo, useState } from "preact/hooks";
import { type Answer, call, useApi } from "../api";
import { Await, Problem } from "../components/Await";
import { Card } from "../components/Card";
import { Chart } from "../components/Chart";
import { Empty } from "../components/Empty";
import { Heading } from "../components/Heading";
import { Name } from "../components/Name";
import type { Plot } from "../components/plot";
import { type BenchmarkKey, historyLink, linesText } from "../links";
import { address, here, navigate, useQuery } from "../router";
import { axisText, Choice, commitAxis, CommitLink, kindText, Toggle, withSuite } from "./parts";
import { Range, rangeOf } from "./Range";
import type { History, Listing, Point } from "./types";

const MOST_LINES = 12;

function readLines(text: string | null): BenchmarkKey[] {
  try {
    return (JSON.parse(text ?? "[]") as string[][])
      .slice(0, MOST_LINES)
      .map(([name = "", suite = "", instrument = "", testbed]) => ({
        name,
        suite,
        instrument,
        testbed,
      }));
  } catch {
    return [];
  }
}

/** Only the parts in which the lines differ. */
function labelOf(line: BenchmarkKey, lines: BenchmarkKey[]): string {
  const parts = (["suite", "name", "instrument", "testbed"] as const).filter((key) =>
    lines.some((other) => other[key] !== line[key]),
  );
  return (
    parts
      .map((key) => line[key])
      .filter(Boolean)
      .join(" · ") || line.name
  );
}

function useHistories(paths: string[]): Answer<History>[] | undefined {
  const key = paths.join();
  const [last, setLast] = useState<{ key: string; answers: Answer<History>[] }>();
  useEffect(() => {
    let wanted = true;
    void Promise.all(paths.map((path) => call<History>("GET", path))).then((answers) => {
      if (wanted) setLast({ key, answers });
    });
    return () => {
      wanted = false;
    };
  }, [key]);
  return last?.key === key ? last.answers : undefined;
}

/** In the unit that it has now. */
function pointsOf(answer: Answer<History>): Point[] {
  const points = answer.state === "ready" ? answer.value.points : [];
  return points.filter(({ unit }) => unit === points.at(-1)?.unit);
}

function Plotted(props: {
  project: string;
  lines: BenchmarkKey[];
  answers: Answer<History>[];
}): JSX.Element {
  const { project, lines, answers } = props;
  const query = useQuery();
  const series = answers.map(pointsOf);
  const units = new Set(series.flatMap((points) => points[0]?.unit ?? []));
  const [relative, logY] = [
    units.size > 1 || query.get("relative") === "1",
    query.get("log") === "1",
  ];
  const { moments, plot } = useMemo(() => {
    const moments = [...new Map(series.flat().map((point) => [point.commit, point])).values()];
    moments.sort((a, b) => Date.parse(a.time) - Date.parse(b.time));
    const plot: Plot = {
      ...commitAxis(moments),
      ...(relative ? { yText: (value) => `${value.toFixed(3)}×` } : axisText([...units][0] ?? "")),
      logY,
      lines: lines.map((line, index) => {
        const points = series[index] ?? [];
        const scale = relative ? (points.find(({ value }) => value > 0)?.value ?? 1) : 1;
        const values = new Map(points.map(({ commit, value }) => [commit, value / scale]));
        return {
          label: labelOf(line, lines),
          values: moments.map(({ commit }) => values.get(commit) ?? null),
        };
      }),
    };
    return { moments, plot };
  }, [answers, relative, logY]);
  const failure = answers.find((answer) => answer.state === "error");
  const scales = (
    <div class="row choices">
      {units.size < 2 && <Toggle label="Relative" name="relative" on={relative} />}
      <Toggle label="Log scale" name="log" on={logY} />
    </div>
  );
  return (
    <Card title={relative ? "Each as a multiple of its first value" : "Values"} aside={scales}>
      {failure && <Problem message={failure.message} />}
      {moments.length === 0 ? (
        <Empty title="No values in this range" />
      ) : (
        <Chart
          label="The values at each commit"
          plot={plot}
          detail={(at) => <CommitLink project={project} moment={moments[at]} />}
        />
      )}
      {answers.some((answer) => answer.state === "ready" && answer.value.next !== null) && (
        <footer class="benchmark-footer">
          <small>Only each line's newest 1,000 commits are shown.</small>
        </footer>
      )}
    </Card>
  );
}

function Picker({ project, lines }: { project: string; lines: BenchmarkKey[] }): JSX.Element {
  const query = useQuery();
  const [search, setSearch] = useState("");
  const wanted = { search, branch: query.get("branch"), testbed: query.get("testbed"), limit: 8 };
  const loaded = useApi<Listing>(address(`/projects/${project}/benchmarks`, wanted));
  const field = (
    <input
      type="search"
      aria-label="Search benchmarks"
      placeholder="Search by name or suite"
      onInput={(event) => {
        setSearch(event.currentTarget.value);
      }}
    />
  );
  return (
    <Card title="Add a line" aside={field}>
      <Await loaded={loaded}>
        {({ benchmarks, testbed, testbeds }) => (
          <ul class="list">
            <li>
              <Choice label="Testbed" value={testbed ?? ""} options={testbeds} set="testbed" />
            </li>
            {benchmarks.map((benchmark) => {
              const line = { ...benchmark, testbed };
              const isThere = lines.some((each) => linesText([each]) === linesText([line]));
              return (
                <li key={benchmark.id}>
                  <div class="grow">
                    <Name name={benchmark.name} />
                    <small>{kindText(benchmark)}</small>
                  </div>
                  <button
                    disabled={isThere || lines.length >= MOST_LINES}
                    onClick={() => {
                      navigate(here({ lines: linesText([...lines, line]) }));
                    }}
                  >
                    Add<span class="unseen"> {benchmark.name}</span>
                  </button>
                </li>
              );
            })}
            {benchmarks.length === 0 && <li class="quiet">No benchmark fits.</li>}
          </ul>
        )}
      </Await>
    </Card>
  );
}

export function PlotPage({ project }: { project: string }): JSX.Element {
  const query = useQuery();
  const lines = readLines(query.get("lines"));
  const where = { branch: query.get("branch"), ...rangeOf(query) };
  const answers = useHistories(
    lines.map(({ name, ...source }) =>
      withSuite(
        address(`/projects/${project}/history`, { benchmark: name, ...source, ...where }),
        source.suite,
      ),
    ),
  );
  return (
    <div class="stack">
      <Heading title="Plot" below={`Up to ${MOST_LINES} benchmarks or testbeds together.`} />
      <Range project={project} />
      {lines.length > 0 &&
        (answers ? (
          <Plotted project={project} lines={lines} answers={answers} />
        ) : (
          <p class="loading">Loading…</p>
        ))}
      <div class="columns">
        <Card title="Lines">
          <ul class="list plot-lines">
            {lines.map((line, index) => (
              <li key={index}>
                <div class="grow">
                  <a class="benchmark-link" href={historyLink(project, line)}>
                    <Name name={line.name} />
                  </a>
                  <small>
                    {kindText(line)} · {line.testbed}
                  </small>
                </div>
                <a
                  class="button"
                  href={here({ lines: linesText(lines.filter((each) => each !== line)) })}
                >
                  Remove
                </a>
              </li>
            ))}
            {lines.length === 0 && <li class="quiet">None yet.</li>}
          </ul>
        </Card>
        <Picker project={project} lines={lines} />
      </div>
    </div>
  );
}
