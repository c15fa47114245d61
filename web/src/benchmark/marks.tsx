// Events along a history. A new kind is one more row of KINDS.
import type { JSX } from "preact";
import type { Mark } from "../components/plot";
import type { History } from "./types";

interface Kind {
  title: string;
  symbol: string;
  colour: string;
  find: (page: History) => { commit: string; text: string }[];
}

const KINDS: Kind[] = [
  {
    title: "Environment changed",
    symbol: "◆",
    colour: "--unsure",
    find: (page) =>
      page.environment_changes.map(({ commit, fields }) => ({
        commit,
        text: fields.map(({ key, base, head }) => `${key}: ${base} → ${head}`).join("; "),
      })),
  },
];

export interface HistoryMark extends Mark {
  title: string;
  text: string;
}

/** Oldest first. `places` has each commit that is drawn. */
export function findMarks(pages: History[], places: Map<string, number>): HistoryMark[] {
  return KINDS.flatMap(({ find, ...look }) =>
    pages.flatMap(find).flatMap(({ commit, text }) => {
      const at = places.get(commit);
      return at === undefined ? [] : [{ ...look, at, text }];
    }),
  ).sort((a, b) => a.at - b.at);
}

export function MarkText({ mark }: { mark: HistoryMark }): JSX.Element {
  return (
    <div>
      <b style={{ color: `var(${mark.colour})` }}>
        <span aria-hidden="true">{mark.symbol} </span>
        {mark.title}
      </b>{" "}
      {mark.text}
    </div>
  );
}
