import type { JSX } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { useApi } from "../api";
import { Await } from "../components/Await";
import { Badge } from "../components/Badge";
import { Empty } from "../components/Empty";
import { Heading } from "../components/Heading";
import { countText, valueText } from "../format";
import { address, here, navigate, useQuery } from "../router";
import { Archive, BenchmarkLink, Choice, kindText, latestValue, Sparkline } from "./parts";
import type { Listing } from "./types";

const TYPING_PAUSE_MS = 150;

interface Props {
  project: string;
  listing: Listing;
  reload: () => void;
}

function Nothing({ project }: { project: string }): JSX.Element {
  const query = useQuery();
  if (query.has("search") || query.has("cursor"))
    return <Empty title="No benchmark fits">Each word must be in the name or the suite.</Empty>;
  if (query.get("archived") === "true")
    return (
      <Empty title="Nothing is archived">
        Archive a benchmark that is gone for good, and reports stop calling it removed.
      </Empty>
    );
  return (
    <Empty title="No benchmarks yet">
      They appear with the first results. <a href={`/projects/${project}`}>The overview</a> shows
      how to send some.
    </Empty>
  );
}

function List({ project, listing, reload }: Props): JSX.Element {
  const query = useQuery();
  const { benchmarks, testbed, total, next } = listing;
  if (benchmarks.length === 0) return <Nothing project={project} />;
  const toTop = (): void => {
    scrollTo(0, 0);
  };
  return (
    <section class="card" aria-label="Benchmarks">
      <header>
        <h2 role="status">{countText(total, "benchmark")}</h2>
        <small>The last 30 commits of {listing.branch}, and the latest value</small>
      </header>
      <ul class="list benchmark-list">
        {benchmarks.map((benchmark) => {
          const value = latestValue(benchmark);
          return (
            <li key={benchmark.id}>
              <div class="grow">
                <BenchmarkLink
                  project={project}
                  benchmark={benchmark}
                  testbed={benchmark.recent.some((each) => each !== null) ? testbed : null}
                  branch={query.get("branch")}
                />
                <small>{kindText(benchmark)}</small>
              </div>
              <Sparkline values={benchmark.recent} />
              {value === null ? (
                <span class="number quiet">
                  {benchmark.latest === "measured" ? (
                    "none lately"
                  ) : (
                    <Badge word={benchmark.latest ?? ""} />
                  )}
                </span>
              ) : (
                <b class="number">{valueText(value, benchmark.unit ?? "")}</b>
              )}
              <Archive project={project} benchmark={benchmark} onDone={reload} class="plain" />
            </li>
          );
        })}
      </ul>
      {benchmarks.length < total && (
        <footer class="benchmark-footer row">
          <small class="spacer">
            {benchmarks.length} of {total.toLocaleString("en")}
          </small>
          {query.has("cursor") && (
            <a class="button" href={here({ cursor: null })} onClick={toTop}>
              First page
            </a>
          )}
          {next !== null && (
            <a class="button" href={here({ cursor: next })} onClick={toTop}>
              Next page
            </a>
          )}
        </footer>
      )}
    </section>
  );
}

/** The server searches and pages, so the page costs the same however many there are. */
export function BenchmarksPage({ project }: { project: string }): JSX.Element {
  const query = useQuery();
  const archived = query.get("archived") === "true";
  const wanted = address(`/projects/${project}/benchmarks`, {
    ...Object.fromEntries(query),
    archived: String(archived),
  });
  const [path, setPath] = useState(wanted);
  useEffect(() => {
    const timer = setTimeout(setPath, TYPING_PAUSE_MS, wanted);
    return () => {
      clearTimeout(timer);
    };
  }, [wanted]);
  const loaded = useApi<Listing>(path);
  // The old rows stay while the new ones load, or the list would flash at each key.
  const kept = useRef(loaded);
  if (loaded.state !== "loading") kept.current = loaded;
  const listing = kept.current.state === "ready" ? kept.current.value : undefined;

  return (
    <div class="stack">
      <Heading title="Benchmarks">
        <a class="button" href={`/projects/${project}/change-points`}>
          Change points
        </a>
        <a class="button" href={`/projects/${project}/plot`}>
          Plot several
        </a>
      </Heading>
      <div class="row choices">
        <input
          class="benchmark-search"
          type="search"
          aria-label="Search benchmarks"
          placeholder="Search by name or suite"
          value={query.get("search") ?? ""}
          onInput={(event) => {
            navigate(here({ search: event.currentTarget.value, cursor: null }), true);
          }}
        />
        {listing?.testbed && (
          <Choice
            label="Testbed"
            value={query.get("testbed") ?? listing.testbed}
            options={listing.testbeds}
            set="testbed"
          />
        )}
        {query.has("branch") && (
          <a
            class="button"
            href={here({ branch: null, cursor: null })}
            title="Show the default branch"
          >
            On {query.get("branch")} ✕
          </a>
        )}
        <nav class="segments" aria-label="Which benchmarks">
          <a href={here({ archived: null, cursor: null })} aria-current={!archived || undefined}>
            Active
          </a>
          <a href={here({ archived: "true", cursor: null })} aria-current={archived || undefined}>
            Archived
          </a>
        </nav>
      </div>
      <Await loaded={kept.current}>
        {(value) => <List project={project} listing={value} reload={loaded.reload} />}
      </Await>
    </div>
  );
}
