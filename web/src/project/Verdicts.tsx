import type { ComponentChildren, JSX } from "preact";
import { Badge } from "../components/Badge";
import { Time } from "../components/Time";
import { changeText, sentence, shortCommit } from "../format";
import { Progress } from "../jobs/Progress";
import { compareLink, jobLink, pullLink } from "../links";
import { here } from "../router";
import type { Job, Reply, Schemas } from "../types";
import { ForgeLink } from "./ForgeLink";

type Verdict = Schemas["Verdict"];
export type Pulls = Reply<"listPulls">;
export type Branch = Reply<"listVerdicts">;

interface RowProps {
  project: string;
  verdict: Verdict;
  title: string;
  report: string;
  queue: Job[];
  children: ComponentChildren;
}

function Row({ project, verdict, title, report, queue, children }: RowProps): JSX.Element {
  const { state, summary, job, impact, impact_unit, counts } = verdict;
  const href = job === undefined ? counts && report : jobLink(project, job);
  const live = queue.find(({ id }) => id === job);
  return (
    <li class="job-row">
      <span class="job-state">
        <Badge word={state} />
      </span>
      <div class="grow">
        <a href={href}>{title}</a>
        <div>{sentence(live?.progress?.phase ?? summary)}</div>
        <small>{children}</small>
      </div>
      {live && <Progress job={live} />}
      {impact ? (
        <span
          class={`change number ${impact > 0 ? "improvement" : state === "fail" ? "regression" : ""}`}
          title={impact < 0 ? "The worst regression" : "The best improvement"}
        >
          {changeText(impact, impact_unit)}
        </span>
      ) : null}
    </li>
  );
}

interface ListProps<T> {
  project: string;
  value: T;
  queue: Job[];
}

export function PullList({
  project,
  value: { pulls, next },
  queue,
}: ListProps<Pulls>): JSX.Element {
  const isLater = new URLSearchParams(location.search).has("cursor");
  return (
    <ul class="list">
      {pulls.map((pull) => (
        <Row
          key={pull.number}
          project={project}
          verdict={pull}
          queue={queue}
          title={`#${pull.number} ${pull.title ?? ""}`}
          report={pullLink(project, pull.number)}
        >
          <code>{shortCommit(pull.head)}</code> {pull.fork && "· from a fork "}
          {pull.updated !== null && (
            <>
              · <Time at={pull.updated} />{" "}
            </>
          )}
          <ForgeLink project={project} pull={pull.number} />
        </Row>
      ))}
      {pulls.length === 0 && <li class="quiet">No pull request is open.</li>}
      {(isLater || next !== null) && (
        <li>
          {isLater && <a href={here({ cursor: null })}>Newest</a>}
          {next !== null && <a href={here({ cursor: next })}>Older pull requests</a>}
        </li>
      )}
    </ul>
  );
}

export function CommitList({
  project,
  value: { branch, commits },
  queue,
}: ListProps<Branch>): JSX.Element {
  return (
    <ul class="list">
      {commits.map((commit) => (
        <Row
          key={commit.commit}
          project={project}
          verdict={commit}
          queue={queue}
          title={commit.subject ?? shortCommit(commit.commit)}
          report={compareLink(project, commit.commit)}
        >
          <code>{shortCommit(commit.commit)}</code>{" "}
          {commit.author !== null && `· ${commit.author} `}· <Time at={commit.time} />
        </Row>
      ))}
      {commits.length === 0 && <li class="quiet">No commit of {branch} has been measured.</li>}
    </ul>
  );
}
