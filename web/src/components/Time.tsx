import type { JSX } from "preact";
import { agoText } from "../format";

export function Time({ at }: { at: string }): JSX.Element {
  const moment = new Date(at);
  return (
    <time dateTime={at} title={moment.toLocaleString()}>
      {agoText(moment)}
    </time>
  );
}
