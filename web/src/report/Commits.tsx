import type { JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { useApi } from "../api";
import { Card } from "../components/Card";
import { Time } from "../components/Time";
import { changeText, shortCommit } from "../format";
import { compareLink } from "../links";
import { address, useQuery } from "../router";
import type { Report } from "./types";

function brief(project: string, base: string | undefined, head: string | undefined): string {
  return address(`/projects/${project}/compare`, { base, head, limit: 1 });
}

function ImpactText({
  report: { impact, impact_unit, conclusion },
}: {
  report: Report;
}): JSX.Element {
  const gainHidesVerdict = impact > 0 && conclusion !== "pass";
  if (impact === 0 || gainHidesVerdict)
    return (
      <span class={`change ${conclusion}`}>
        {
          { pass: "no change", neutral: "not judged", incomplete: "incomplete", fail: "fails" }[
            conclusion
          ]
        }
      </span>
    );
  return (
    <span class={`change number ${impact < 0 ? "regression" : "improvement"}`}>
      {changeText(impact, impact_unit)}
    </span>
  );
}

/** Each costs the server a report, so it is asked for only once it comes into sight. */
function LazyImpact({ path }: { path: string }): JSX.Element {
  const place = useRef<HTMLSpanElement>(null);
  const [seen, setSeen] = useState(false);
  useLayoutEffect(() => {
    const watch = new IntersectionObserver((entries) => {
      if (entries.some((entry) => entry.isIntersecting)) setSeen(true);
    });
    if (place.current) watch.observe(place.current);
    return () => {
      watch.disconnect();
    };
  }, []);
  const loaded = useApi<Report>(seen ? path : null);
  if (loaded.state === "ready") return <ImpactText report={loaded.value} />;
  return (
    <span ref={place} class="quiet">
      {loaded.state === "error" ? "unknown" : "…"}
    </span>
  );
}

/** `within` keeps the whole list on show while the report is of a part of it. */
export function Commits({
  report,
  project,
}: {
  report: Report;
  project: string;
}): JSX.Element | null {
  const within = useQuery().get("within");
  const outer = useApi<Report>(
    within ? brief(project, within.split("..")[0], within.split("..")[1]) : null,
  );
  const whole = outer.state === "ready" ? outer.value : report;
  if (whole.commits.length === 0) return null;

  const [base, head] = [report.base?.commit, report.head.commit];
  const first = whole.base ? [{ ...whole.base, measured: true }] : [];
  const commits = [...first, ...whole.commits];
  const at = (sha?: string): number => commits.findIndex(({ commit }) => commit === sha);
  const link = (from: string | undefined, to: string): string =>
    `${compareLink(project, to, from)}&within=${whole.base?.commit ?? ""}..${whole.head.commit}`;
  return (
    <Card
      title="Commits"
      aside={<small>Impacts are against the base. Click a commit to change the range.</small>}
    >
      <ol class="list report-commits">
        {commits.map(({ commit, subject, author, time, measured }, index) => {
          const [isBase, isHead, before] = [commit === base, commit === head, index < at(base)];
          const text = (
            <>
              <code>{shortCommit(commit)}</code> {subject}
            </>
          );
          const movable = measured && !isBase && !isHead;
          return (
            <li key={commit} class={index >= at(base) && index <= at(head) ? "inside" : ""}>
              <span class="grow">
                {movable ? (
                  <a href={before ? link(commit, head) : link(base, commit)}>{text}</a>
                ) : (
                  text
                )}
                <small>
                  {author}
                  {author && time && " · "}
                  {time && <Time at={time} />}
                </small>
              </span>
              {movable && !before && index < at(head) && (
                <a class="button" href={link(commit, head)}>
                  Use as base
                </a>
              )}
              {(isBase || isHead) && <span class="badge new">{isBase ? "base" : "head"}</span>}
              {isHead ? (
                <ImpactText report={report} />
              ) : !measured ? (
                <small>not measured</small>
              ) : (
                movable && !before && <LazyImpact path={brief(project, base, commit)} />
              )}
            </li>
          );
        })}
      </ol>
    </Card>
  );
}
