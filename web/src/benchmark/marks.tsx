// Events along a history. A new kind is one more row of KINDS.
import type { JSX } from "preact";
import type { Mark } from "../components/plot";
import { changeText, valueText } from "../format";
import type { ChangePoint, Difference, History } from "./types";

export function differencesText(fields: Difference[]): string {
  return fields.map(({ key, base, head }) => `${key}: ${base} → ${head}`).join("; ");
}

function changePointText({ before, after, unit, change, environment }: ChangePoint): string {
  const text = `${valueText(before, unit)} → ${valueText(after, unit)}, ${changeText(change, unit)}`;
  return environment.length
    ? `${text}. The environment changed there too, so the code may not be the cause.`
    : text;
}

interface Kind {
  title: string;
  symbol: string;
  colour: string;
  find: (page: History) => { commit: string; text: string; point?: ChangePoint }[];
}

const KINDS: Kind[] = [
  {
    title: "Change point",
    symbol: "●",
    colour: "--series-4",
    find: (page) =>
      page.change_points.map((point) => ({
        commit: point.commit,
        text: changePointText(point),
        point,
      })),
  },
  {
    title: "Environment changed",
    symbol: "◆",
    colour: "--unsure",
    find: (page) =>
      page.environment_changes.map(({ commit, fields }) => ({
        commit,
        text: differencesText(fields),
      })),
  },
];

export interface HistoryMark extends Mark {
  title: string;
  text: string;
  point?: ChangePoint;
}

/** Oldest first. `places` has each commit that is drawn. */
export function findMarks(pages: History[], places: Map<string, number>): HistoryMark[] {
  return KINDS.flatMap(({ find, ...look }) =>
    pages.flatMap(find).flatMap(({ commit, ...found }) => {
      const at = places.get(commit);
      return at === undefined ? [] : [{ ...look, ...found, at }];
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
