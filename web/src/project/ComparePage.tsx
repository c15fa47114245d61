import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import { call, useApi } from "../api";
import { Action } from "../components/Action";
import { Await } from "../components/Await";
import { Empty } from "../components/Empty";
import { Heading } from "../components/Heading";
import { sentence, shortCommit } from "../format";
import { Actions } from "../jobs/Actions";
import { JobRow } from "../jobs/JobRow";
import { isActive } from "../jobs/words";
import { compareLink } from "../links";
import { ReportPage } from "../report/ReportPage";
import { address, navigate, useQuery } from "../router";
import { useCanRun, useProject } from "../session";
import type { Job, Reply } from "../types";

interface Pair {
  project: string;
  base: string;
  head: string;
}

interface FieldProps {
  project: string;
  name: "base" | "head";
  value: string;
  onInput: (value: string) => void;
}

function RefField({ project, name, value, onInput }: FieldProps): JSX.Element {
  const known = useApi<Reply<"listRefs">>(
    address(`/projects/${project}/refs`, { prefix: value, limit: 50 }),
  );
  return (
    <label>
      <span class="quiet">{name === "base" ? "Base" : "Head"}</span>
      <input
        name={name}
        list={`${name}-refs`}
        value={value}
        required={name === "head"}
        autocomplete="off"
        spellcheck={false}
        placeholder={name === "base" ? "The head's own base" : "Commit, branch or tag"}
        onInput={(event) => {
          onInput(event.currentTarget.value);
        }}
      />
      <datalist id={`${name}-refs`}>
        {known.state === "ready" &&
          Object.entries(known.value.refs).map(([ref, commit]) => (
            <option key={ref} value={ref} label={shortCommit(commit)} />
          ))}
      </datalist>
    </label>
  );
}

function Chooser({ project, ...given }: Pair): JSX.Element {
  const [base, setBase] = useState(given.base);
  const [head, setHead] = useState(given.head);
  const submit = (event: Event): void => {
    event.preventDefault();
    navigate(compareLink(project, head.trim(), base.trim()));
  };
  return (
    <form class="card chooser" onSubmit={submit}>
      <RefField project={project} name="base" value={base} onInput={setBase} />
      <button
        type="button"
        class="plain"
        aria-label="Swap the base and the head"
        title="Swap the base and the head"
        onClick={() => {
          setBase(head);
          setHead(base);
        }}
      >
        ⇄
      </button>
      <RefField project={project} name="head" value={head} onInput={setHead} />
      <button class="primary">Compare</button>
    </form>
  );
}

/** Follows the job, which is cheaper to ask about than the report. */
function Followed({ id, onEnd }: { id: number; onEnd: () => void }): JSX.Element {
  const loaded = useApi<Job>(`/jobs/${id}`, isActive);
  const ended = loaded.state === "ready" && !isActive(loaded.value);
  useEffect(() => {
    if (ended) onEnd();
  }, [ended]);
  return (
    <Await loaded={loaded}>
      {(job) => (
        <ul class="card list" aria-live="polite">
          <JobRow job={job}>
            {isActive(job) && <Actions job={job} onChange={loaded.reload} />}
          </JobRow>
        </ul>
      )}
    </Await>
  );
}

function Comparison({ project, base, head }: Pair): JSX.Element {
  const loaded = useApi<Reply<"getEvidence">>(
    address(`/projects/${project}/evidence`, { base, head }),
  );
  const canRun = useCanRun(project);
  const hasRepository = Boolean(useProject(project)?.repository);
  const canMove = [base, head].some((name) => name && !/^[0-9a-f]{7,}$/.test(name));
  const [round, setRound] = useState(0);
  // The server queues a fork's commit by its id, and then does not find the job by these names.
  const [queued, setQueued] = useState<Job>();
  const [all, setAll] = useState(false);
  const queue = (verb: string): JSX.Element => (
    <div class="row paired-run">
      <label class="row">
        <input
          type="checkbox"
          name="all"
          checked={all}
          onChange={(event) => {
            setAll(event.currentTarget.checked);
          }}
        />
        Measure unaffected benchmarks too
      </label>
      <Action
        class="primary"
        run={() =>
          call<Job>("POST", `/projects/${project}/jobs`, { base: base || undefined, head, all })
        }
        onDone={setQueued}
      >
        {verb}
      </Action>
    </div>
  );
  const ended = (): void => {
    setQueued(undefined);
    setRound(round + 1);
    loaded.reload();
  };
  return (
    <Await loaded={loaded}>
      {({ evidence, reason, job: known }) => {
        const job = queued ?? known;
        const waiting = job !== undefined && isActive(job);
        const offered = canRun && !waiting;
        const shown =
          waiting ||
          (job !== undefined &&
            (evidence === "none" || (job.state !== "done" && evidence !== "paired")));
        return (
          <>
            {shown && <Followed key={job.id} id={job.id} onEnd={ended} />}
            {evidence === "none" && waiting && (
              <Empty title="Being measured">The report will appear here.</Empty>
            )}
            {evidence === "none" && !waiting && (
              <Empty title="There is no report yet">
                <p>
                  {sentence(reason ?? "")}{" "}
                  {hasRepository && !canRun && "Someone with write access can queue a paired run."}
                </p>
                {offered && queue("Queue a paired run")}
              </Empty>
            )}
            {evidence === "unpaired" && offered && (
              <div class="card row unpaired-offer">
                <span>
                  These two were measured apart. A paired run takes turns between them on one
                  machine, and is surer.
                </span>
                {queue("Queue a paired run")}
              </div>
            )}
            {evidence === "paired" && offered && canMove && (
              <div class="card row unpaired-offer">
                <span>This is of the commits last seen. A branch may have moved since then.</span>
                {queue("Measure the tip")}
              </div>
            )}
            {evidence !== "none" && (
              <div key={`${evidence} ${round}`}>
                <ReportPage path={compareLink(project, head, base)} project={project} />
              </div>
            )}
          </>
        );
      }}
    </Await>
  );
}

export function ComparePage({ project }: { project: string }): JSX.Element {
  const query = useQuery();
  const pair = { project, base: query.get("base") ?? "", head: query.get("head") ?? "" };
  return (
    <div class="stack" key={`${pair.base} ${pair.head}`}>
      {!pair.head && <Heading title="Compare" below="Any two commits, branches or tags." />}
      <Chooser {...pair} />
      {pair.head ? (
        <Comparison {...pair} />
      ) : (
        <Empty title="Choose what to compare">
          The base is the earlier one, such as the last release. Leave it empty for the head's own
          report.
        </Empty>
      )}
    </div>
  );
}
