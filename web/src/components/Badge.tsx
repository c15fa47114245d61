import type { JSX } from "preact";

const MARKS: Partial<Record<string, string>> = {
  pass: "✓",
  fail: "✕",
  failed: "✕",
  regression: "▼",
  improvement: "▲",
  inconclusive: "?",
  neutral: "–",
  incomplete: "!",
  running: "●",
  busy: "●",
  queued: "○",
  held: "!",
};

/** A conclusion, a row's status or a job's state. The word is always there beside the colour. */
export function Badge({ word }: { word: string }): JSX.Element {
  const mark = MARKS[word];
  return (
    <span class={`badge ${word}`}>
      {mark !== undefined && <span aria-hidden="true">{mark} </span>}
      {word}
    </span>
  );
}
