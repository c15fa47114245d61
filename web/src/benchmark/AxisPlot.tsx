import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { useApi } from "../api";
import { Await } from "../components/Await";
import { Card } from "../components/Card";
import { Chart } from "../components/Chart";
import { address, useQuery } from "../router";
import { type Axis, findAxes, layOut, param } from "./axes";
import { BenchmarkLink, Choice, Toggle, withSuite } from "./parts";
import type { Benchmark, Listing } from "./types";

const MOST_LINES_UNASKED = 6;
const NO_SPLIT = "nothing";

interface Props {
  project: string;
  own: Benchmark;
  branch: string;
  testbed: string;
}

function Plotted({ own, listing, ...where }: Props & { listing: Listing }): JSX.Element | null {
  const query = useQuery();
  const unit = own.unit ?? listing.benchmarks.find((each) => each.unit !== null)?.unit;
  const group = listing.benchmarks.filter((each) => each.unit !== null && each.unit === unit);
  const axes = useMemo(() => findAxes(group), [listing]);
  const x = axes.find(({ name }) => name === query.get("x")) ?? axes[0];
  const others = axes.filter((axis) => axis !== x);
  const split =
    query.get("by") === NO_SPLIT
      ? undefined
      : (others.find(({ name }) => name === query.get("by")) ??
        others.find(({ values }) => values.length <= MOST_LINES_UNASKED));
  const fixed = others.filter((axis) => axis !== split);
  const held = ({ name }: Axis): string => query.get(`at.${name}`) ?? param(own, name);
  const log = query.has("axislog") ? query.get("axislog") === "1" : null;
  const layout = useMemo(() => {
    const members = group.filter((each) => fixed.every((a) => param(each, a.name) === held(a)));
    return x ? layOut(members, own, x, split, log) : null;
  }, [listing, x, split, log, JSON.stringify(fixed.map(held))]);
  if (!x) return null;

  const names = (some: Axis[]): string[] => some.map(({ name }) => name);
  const detail = (at: number): JSX.Element => (
    <div class="axis-links">
      {layout?.cells.map(
        (line) => line[at] && <BenchmarkLink key={line[at].id} {...where} benchmark={line[at]} />,
      )}
    </div>
  );
  const scale = layout && <Toggle label="Log scale" name="axislog" on={!!layout.plot.logY} />;
  return (
    <Card title={`Across ${own.group ?? ""}`} aside={scale}>
      <div class="row choices axis-choices">
        <Choice label="Along" value={x.name} options={names(axes)} set="x" />
        {others.length > 0 && (
          <Choice
            label="Split by"
            value={split?.name ?? NO_SPLIT}
            options={[...names(others), NO_SPLIT]}
            set="by"
          />
        )}
        {fixed.map((axis) => (
          <Choice
            key={axis.name}
            label={axis.name}
            value={held(axis)}
            options={axis.values}
            set={`at.${axis.name}`}
          />
        ))}
      </div>
      {layout ? (
        <Chart label={`The latest values along ${x.name}`} plot={layout.plot} detail={detail} />
      ) : (
        <p class="padded quiet">No benchmark of this group has these parameters.</p>
      )}
      <footer class="benchmark-footer">
        <small>
          Each benchmark's latest value on {where.branch}.
          {listing.next !== null && ` Only the first 1,000 of ${listing.total} are used.`}
        </small>
      </footer>
    </Card>
  );
}

/** The benchmarks that share a group with `own`, along any of their parameters. */
export function AxisPlot(props: Props): JSX.Element {
  const { project, own, branch, testbed } = props;
  const { group, instrument, suite } = own;
  const wanted = { group, suite, instrument, branch, testbed, archived: "false", limit: 1000 };
  const path = withSuite(address(`/projects/${project}/benchmarks`, wanted), suite);
  return (
    <Await loaded={useApi<Listing>(path)}>
      {(listing) => <Plotted {...props} listing={listing} />}
    </Await>
  );
}
