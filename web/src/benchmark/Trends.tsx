import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { useApi } from "../api";
import { Await } from "../components/Await";
import { Card } from "../components/Card";
import { Chart } from "../components/Chart";
import { Empty } from "../components/Empty";
import type { Plot } from "../components/plot";
import { countText, shortCommit, valueText } from "../format";
import { compareLink } from "../links";
import { address, useQuery } from "../router";
import { ChangePoints } from "./ChangePoints";
import { differencesText } from "./marks";
import {
  BenchmarkLink,
  Change,
  Choice,
  commitAxis,
  CommitLink,
  kindText,
  Sparkline,
} from "./parts";
import { Range, rangeOf } from "./Range";
import type { TrendsReply } from "./types";

interface Props {
  project: string;
  trends: TrendsReply;
}

function Index({ project, trends }: Props): JSX.Element {
  const { points, branch, testbed, testbeds } = trends;
  const plot = useMemo<Plot>(
    () => ({
      ...commitAxis(points),
      lines: [{ label: "Speed", values: points.map(({ index }) => 100 * index) }],
      yText: (value) => value.toFixed(1),
      height: 200,
    }),
    [points],
  );
  return (
    <Card
      title={`Speed of ${branch}`}
      aside={<Choice label="Testbed" value={testbed ?? ""} options={testbeds} set="testbed" />}
    >
      <p class="trend-figure">
        <Change change={(points.at(-1)?.index ?? 1) - 1} among={points.map(({ index }) => index)} />{" "}
        <span class="quiet">
          over {countText(points.length + (trends.commits_left_out ?? 0), "commit")}. All benchmarks
          as one index, from 100; higher is faster.
        </span>
      </p>
      <Chart
        label={`Speed of ${branch}`}
        plot={plot}
        detail={(at) => <CommitLink project={project} moment={points[at]} />}
        link={(at) => compareLink(project, points[at]?.commit ?? "")}
      />
    </Card>
  );
}

function Rankings({ project, trends: { movers, noisiest, testbed, branch } }: Props): JSX.Element {
  const chosen = useQuery().has("branch") ? branch : null;
  const where = { project, testbed, branch: chosen };
  return (
    <div class="columns">
      <Card title="Biggest movers" aside={<small>from the start of this range to its end</small>}>
        {movers.length === 0 && (
          <p class="padded quiet">Nothing has moved beyond its noise in this range.</p>
        )}
        <ul class="list ranking">
          {movers.map((mover) => (
            <li key={mover.id}>
              <div class="grow">
                <BenchmarkLink {...where} benchmark={mover} />
                <small>
                  {valueText(mover.before, mover.unit ?? "")} →{" "}
                  {valueText(mover.after, mover.unit ?? "")}{" "}
                  {mover.commit === null ? (
                    "gradually"
                  ) : (
                    <>
                      at{" "}
                      <a href={compareLink(project, mover.commit)}>{shortCommit(mover.commit)}</a>
                    </>
                  )}{" "}
                  · {kindText(mover)}
                </small>
                {mover.environment.length > 0 && (
                  <small>
                    <b class="change neutral">◆ The environment changed there too</b>{" "}
                    {differencesText(mover.environment)}
                  </small>
                )}
              </div>
              <Sparkline values={mover.recent} />
              <Change change={mover.change} unit={mover.unit} />
            </li>
          ))}
        </ul>
      </Card>
      <Card title="Noisiest benchmarks" aside={<small>usual change between commits</small>}>
        {noisiest.length === 0 && (
          <p class="padded quiet">None so far. A benchmark's noise shows after five commits.</p>
        )}
        <ul class="list ranking">
          {noisiest.map((noisy) => (
            <li key={noisy.id}>
              <div class="grow">
                <BenchmarkLink {...where} benchmark={noisy} />
                <small>{kindText(noisy)}</small>
              </div>
              <Sparkline values={noisy.recent} />
              <b class="number">±{(100 * noisy.noise).toFixed(noisy.noise < 0.01 ? 2 : 1)}%</b>
            </li>
          ))}
        </ul>
      </Card>
    </div>
  );
}

/** The default branch's trend, its biggest movers and its noisiest benchmarks. */
export function Trends({ project }: { project: string }): JSX.Element {
  const query = useQuery();
  const wanted = { branch: query.get("branch"), testbed: query.get("testbed"), limit: 6 };
  const loaded = useApi<TrendsReply>(
    address(`/projects/${project}/trends`, { ...wanted, ...rangeOf(query) }),
  );
  return (
    <div class="stack">
      <Range project={project} />
      <Await loaded={loaded}>
        {(trends) =>
          trends.points.length < 2 ? (
            <Empty title="No trend yet">
              <p>It appears once two commits of {trends.branch} in this range have results.</p>
              {trends.testbeds.length > 0 && (
                <Choice
                  label="Testbed"
                  value={trends.testbed ?? ""}
                  options={trends.testbeds}
                  set="testbed"
                />
              )}
            </Empty>
          ) : (
            <>
              <Index project={project} trends={trends} />
              <Rankings project={project} trends={trends} />
              <ChangePoints project={project} brief />
            </>
          )
        }
      </Await>
    </div>
  );
}
