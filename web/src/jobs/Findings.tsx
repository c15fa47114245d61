import type { JSX } from "preact";
import { Badge } from "../components/Badge";
import { Card } from "../components/Card";

const FINDING = /^==> (regression|improvement|failed|over budget): (.*)$/gm;
const ORDER = ["over budget", "failed", "regression", "improvement"];
const MOST_SHOWN = 10;

export interface Finding {
  kind: string;
  text: string;
}

/** Adds those in some whole lines of the log. A forecast replaces the one before it. */
export function withFindings(known: Finding[], lines: string): Finding[] {
  let all = known;
  for (const [, kind = "", text = ""] of lines.matchAll(FINDING)) {
    const isReplaced = (old: Finding): boolean =>
      old.kind === kind && (kind === "over budget" || old.text === text);
    all = [...all.filter((old) => !isReplaced(old)), { kind, text }];
  }
  return all;
}

/** What a running job has settled so far, the gravest first. */
export function Findings({ findings }: { findings: Finding[] }): JSX.Element | null {
  if (findings.length === 0) return null;
  const shown = ORDER.flatMap((kind) => findings.filter((each) => each.kind === kind));
  return (
    <Card title="So far">
      <ul class="list job-findings">
        {shown.slice(0, MOST_SHOWN).map(({ kind, text }) => (
          <li key={kind + text}>
            <Badge word={kind} />
            <span class="grow">{text}</span>
          </li>
        ))}
        {shown.length > MOST_SHOWN && (
          <li class="quiet">The log has {shown.length - MOST_SHOWN} more.</li>
        )}
      </ul>
    </Card>
  );
}
