import type { JSX } from "preact";
import { useApi } from "../api";
import { Await } from "../components/Await";
import { Badge } from "../components/Badge";
import { Empty } from "../components/Empty";
import { Name } from "../components/Name";
import { plotLink } from "../links";
import { address, here, navigate, type Query, useQuery, useTitle } from "../router";
import type { Reply } from "../types";
import { AxisPlot } from "./AxisPlot";
import { Archive, Choice, withSuite } from "./parts";
import { Range, rangeOf } from "./Range";
import { Rename } from "./Rename";
import { Timeline } from "./Timeline";
import type { Listing, Source } from "./types";

/** What tells histories apart, the weightiest first. */
const KEYS = ["suite", "instrument", "branch", "testbed"] as const;
const LABELS = { suite: "Suite", instrument: "Instrument", branch: "Branch", testbed: "Testbed" };

const FATES = { failed: "failed", skipped: "was skipped", removed: "is missing" };

type Wanted = Partial<Record<keyof Source, string | null>>;

/** The source that agrees with the most of what is wanted, taking the keys in that order. */
function closest(sources: Source[], wanted: Wanted, keys: (keyof Source)[]): Source | undefined {
  return keys.reduce((left, key) => {
    const fitting = left.filter((source) => source[key] === wanted[key]);
    return fitting.length ? fitting : left;
  }, sources)[0];
}

interface Props {
  project: string;
  name: string;
  source: Source;
  sources: Source[];
}

function Choices({ source, sources }: Props): JSX.Element {
  const choice = (key: keyof Source): JSX.Element | false => {
    const options = [...new Set(sources.map((each) => each[key]))];
    const set = (value: string): void => {
      const chosen = closest(sources, { ...source, [key]: value }, [key, ...KEYS]);
      navigate(here({ ...chosen, from: null, to: null }));
    };
    return (
      options.some(Boolean) && (
        <Choice key={key} label={LABELS[key]} value={source[key]} options={options} set={set} />
      )
    );
  };
  return <div class="row choices">{KEYS.map(choice)}</div>;
}

function Found(props: Props): JSX.Element {
  const { project, name, source } = props;
  const { branch, testbed } = source;
  const query = useQuery();
  const path = (route: string, more?: Query): string =>
    withSuite(
      address(`/projects/${project}/${route}`, { benchmark: name, ...source, ...more }),
      source.suite,
    );
  const listed = useApi<Listing>(path("benchmarks"));
  const own = listed.state === "ready" ? listed.value.benchmarks[0] : undefined;
  const onEachTestbed = props.sources.filter((each) =>
    KEYS.every((key) => key === "testbed" || each[key] === source[key]),
  );
  const unmet = KEYS.filter((key) => (query.get(key) ?? source[key]) !== source[key]);
  return (
    <div class="stack">
      <div class="heading">
        <div class="stack tight">
          <h1 class="benchmark-title">
            <Name name={name} /> {own?.archived && <Badge word="archived" />}
          </h1>
          <Choices {...props} />
        </div>
        <div class="row">
          <a
            class="button"
            href={plotLink(
              project,
              onEachTestbed.map((each) => ({ name, ...each })),
            )}
          >
            {onEachTestbed.length > 1 ? "Plot every testbed" : "Plot with others"}
          </a>
          {own && <Rename project={project} benchmark={own} />}
          {own && <Archive project={project} benchmark={own} onDone={listed.reload} />}
        </div>
      </div>
      {unmet.length > 0 && (
        <p class="notice" role="status">
          It has no history with the{" "}
          {unmet.map((key) => `${key} ${query.get(key) ?? ""}`).join(" and the ")}, so this is the
          closest.
        </p>
      )}
      {own?.latest && own.latest !== "measured" && (
        <p class={own.latest === "failed" ? "notice fail" : "notice"} role="status">
          It {FATES[own.latest]} in the newest run of {branch}, so its last value is not current.
        </p>
      )}
      <Range project={project} usual="all" />
      <Timeline
        project={project}
        benchmark={{ name, ...source }}
        path={path("history", { limit: query.get("limit"), ...rangeOf(query, "all") })}
      />
      {own?.group && <AxisPlot project={project} own={own} branch={branch} testbed={testbed} />}
    </div>
  );
}

export function HistoryPage({ project }: { project: string }): JSX.Element {
  const query = useQuery();
  const name = query.get("benchmark") ?? "";
  useTitle(name || "History");
  const loaded = useApi<Reply<"listHistorySources">>(
    name
      ? address(`/projects/${project}/history/sources`, {
          benchmark: name,
          branch: query.get("branch"),
        })
      : null,
  );
  const nothing = (
    <Empty title={name ? "No history" : "Choose a benchmark"}>
      {name && (
        <p>
          No branch has a value of <Name name={name} />.
        </p>
      )}
      <a class="button" href={`/projects/${project}/benchmarks`}>
        All benchmarks
      </a>
    </Empty>
  );
  if (!name) return nothing;
  return (
    <Await loaded={loaded}>
      {({ branch, sources }) => {
        const wanted = { suite: "", ...Object.fromEntries(query), branch };
        const source = closest(sources, wanted, [...KEYS]);
        return source ? (
          <Found project={project} name={name} source={source} sources={sources} />
        ) : (
          nothing
        );
      }}
    </Await>
  );
}
