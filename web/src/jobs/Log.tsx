import type { JSX } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { API } from "../api";
import { Problem } from "../components/Await";
import { Card } from "../components/Card";
import type { Job } from "../types";
import { Findings, withFindings, type Finding } from "./Findings";
import { isActive } from "./words";

const POLL_MS = 1000;
const SHOWN_CHARACTERS = 300_000;

interface Tail {
  /** Null until the first reply. */
  text: string | null;
  cut: boolean;
  away: boolean;
  /** Of the whole log, also where its text was cut. */
  findings: Finding[];
}

/** The offset counts bytes, which the length of decoded text does not give. */
async function fetchFrom(id: number, offset: number): Promise<ArrayBuffer | null> {
  try {
    const reply = await fetch(`${API}/jobs/${id}/log?offset=${offset}`);
    return reply.ok ? await reply.arrayBuffer() : null;
  } catch {
    return null;
  }
}

/** Asks only for what is new, until it has asked once after the job's end. */
function useTail(job: Job): Tail {
  const [tail, setTail] = useState<Tail>({ text: null, cut: false, away: false, findings: [] });
  const active = useRef(true);
  active.current = isActive(job);
  useEffect(() => {
    const decoder = new TextDecoder();
    let offset = 0;
    let unfinishedLine = "";
    let timer = 0;
    let wanted = true;
    const poll = (): void => {
      const isLast = !active.current;
      void fetchFrom(job.id, offset).then((bytes) => {
        if (!wanted) return;
        offset += bytes?.byteLength ?? 0;
        const piece = bytes ? decoder.decode(bytes, { stream: true }) : "";
        const unread = unfinishedLine + piece;
        const lines = unread.slice(0, unread.lastIndexOf("\n") + 1);
        unfinishedLine = unread.slice(lines.length);
        setTail((was) => {
          const away = bytes === null;
          if (piece === "" && was.text !== null && was.away === away) return was;
          const text = (was.text ?? "") + piece;
          return {
            text: text.slice(-SHOWN_CHARACTERS),
            cut: was.cut || text.length > SHOWN_CHARACTERS,
            away,
            findings: withFindings(was.findings, lines),
          };
        });
        if (!isLast || bytes === null)
          timer = setTimeout(poll, document.hidden ? 10 * POLL_MS : POLL_MS);
      });
    };
    poll();
    return () => {
      wanted = false;
      clearTimeout(timer);
    };
  }, [job.id]);
  return tail;
}

/** As a terminal would leave it, without colours. The runner's own lines stand out. */
function rendered(text: string): (string | JSX.Element)[] {
  return (
    text
      // eslint-disable-next-line no-control-regex -- compilers colour their output
      .replace(/\x1b\[[0-9;?]*[A-Za-z]/g, "")
      .split("\n")
      .map((line) => line.trimEnd().split("\r").pop())
      .join("\n")
      .split(/^(==> .*)$/m)
      .map((part, index) => (index % 2 ? <b key={index}>{part}</b> : part))
  );
}

export function Log({ job }: { job: Job }): JSX.Element {
  const { text, cut, away, findings } = useTail(job);
  const [following, setFollowing] = useState(true);
  const lastTop = useRef(0);
  const box = useRef<HTMLPreElement>(null);
  useLayoutEffect(() => {
    if (following) box.current?.scrollTo(0, box.current.scrollHeight);
  }, [text, following]);
  const aside = text && (
    <span class="row">
      {!following && (
        <button
          class="plain"
          onClick={() => {
            setFollowing(true);
          }}
        >
          {isActive(job) ? "Follow the end" : "Go to the end"}
        </button>
      )}
      {cut && <small>Only the end is shown.</small>}
      <a href={`${API}/jobs/${job.id}/log`}>Plain text</a>
    </span>
  );
  return (
    <>
      {job.state === "running" && <Findings findings={findings} />}
      <Card title="Log" aside={aside}>
        {away && <Problem message="the log cannot be loaded; trying again" />}
        {text === null && <p class="loading">Loading…</p>}
        {text === "" && !away && (
          <p class="padded quiet">
            {isActive(job) ? "The log starts when a runner takes the job." : "The log is empty."}
          </p>
        )}
        {text && (
          <pre
            class="log"
            ref={box}
            tabIndex={0}
            onScroll={({ currentTarget: { scrollHeight, scrollTop, clientHeight } }) => {
              // Only going up ends it: new lines also move the end away.
              if (scrollHeight - scrollTop - clientHeight < 24) setFollowing(true);
              else if (scrollTop < lastTop.current) setFollowing(false);
              lastTop.current = scrollTop;
            }}
          >
            {rendered(text)}
          </pre>
        )}
      </Card>
    </>
  );
}
