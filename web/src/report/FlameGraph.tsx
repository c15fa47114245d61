import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { valueText } from "../format";
import { here, navigate, useQuery } from "../router";
import { mergeCalls, placeFrames, type Frame } from "./flames";
import "./flames.css";
import type { DeepRow } from "./types";

const LEVEL_PX = 24;

/** How its cost changed. One that a side's tree lacks may only have been too small for it. */
function trend({ base, head }: Frame, row: DeepRow): { tone: string; mark: string } {
  if (row.base === null || row.head === null) return { tone: "untouched", mark: "" };
  if (!base) return { tone: "regression", mark: "↑ head only" };
  if (!head) return { tone: "improvement", mark: "↓ base only" };
  if (Math.max(base, head) < Math.min(base, head) * (1 + row.threshold))
    return { tone: "untouched", mark: "" };
  const part = `${Math.abs(100 * (head / base - 1)).toFixed(1)}%`;
  return head > base
    ? { tone: "regression", mark: `↑ +${part}` }
    : { tone: "improvement", mark: `↓ -${part}` };
}

export function FlameGraph({ row }: { row: DeepRow }): JSX.Element | null {
  const zoom = useQuery().get("zoom");
  const [pointed, setPointed] = useState<number | null>(null);
  if (!row.calls || row.calls.base.length + row.calls.head.length === 0) return null;
  const unit = row.profile_unit ?? row.unit;
  const frames = mergeCalls(row.calls, row.profile_unit === undefined ? row : null);
  const focus = frames[Number(zoom)] ?? frames[0];
  const placed = placeFrames(focus);
  const describe = (frame: Frame): string => {
    const [base, head] = [frame.base, frame.head].map((each) => valueText(each, unit) || "–");
    return `${frame.name}: ${base ?? ""} → ${head ?? ""} ${trend(frame, row).mark}`.trim();
  };
  const zoomTo = ({ id }: Frame): void => {
    navigate(here({ zoom: id ? String(id) : null }), true);
  };
  return (
    <section class="report-flames">
      <h3>{unit === "ns" ? "Where the host's time goes" : "Where the cycles go"}</h3>
      <svg
        role="group"
        aria-label="Differential flame graph"
        height={LEVEL_PX * (1 + Math.max(0, ...placed.map(({ level }) => level)))}
        onMouseLeave={() => {
          setPointed(null);
        }}
      >
        {placed.map(({ frame, level, left, width }) => {
          const { tone, mark } = trend(frame, row);
          const point = (): void => {
            setPointed(frame.id);
          };
          return (
            <g
              key={frame.id}
              class={`frame ${tone}`}
              role="button"
              tabindex={0}
              aria-label={describe(frame)}
              onMouseEnter={point}
              onFocus={point}
              onClick={() => {
                zoomTo(frame);
              }}
              onKeyDown={(event) => {
                if (event.key !== "Enter" && event.key !== " ") return;
                event.preventDefault();
                zoomTo(frame);
              }}
            >
              <svg
                x={`${100 * left}%`}
                y={LEVEL_PX * level}
                width={`${100 * width}%`}
                height={LEVEL_PX}
              >
                <rect width="100%" height="100%" rx="4" />
                <text x="6" y="16">
                  {`${mark.slice(0, 2)}${frame.name} ${mark.slice(2)}`.trim()}
                </text>
              </svg>
            </g>
          );
        })}
      </svg>
      <p class="number">{describe(frames[pointed ?? focus.id] ?? focus)}</p>
      <small>
        Each function is under its caller, as wide as its costlier side. ↑ costs more in the head
        and ↓ less. Click one to zoom in, or one above it to zoom out.
      </small>
    </section>
  );
}
