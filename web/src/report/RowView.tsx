import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { Badge } from "../components/Badge";
import { Name } from "../components/Name";
import { changeText, countText, intervalText, valueText } from "../format";
import { here, navigate } from "../router";
import type { Acting } from "./Acknowledge";
import { Detail, UnaffectedDetail } from "./Detail";
import { IntervalBar } from "./IntervalBar";
import { RowKernels } from "./Kernels";
import { bandwidth, notesText, rateText, unitOf } from "./notes";
import { SIDES, type Row } from "./types";
import { rowKey, statusOf, toneOf } from "./view";

interface Props extends Acting {
  row: Row;
  reach: number;
  label: string;
  open: boolean;
  /** Whether no heading above it gives its verdict. */
  badge: boolean;
  /** Whether its reason has just been given above it. */
  repeats: boolean;
}

export function RowView({
  row,
  reach,
  label,
  open,
  badge,
  repeats,
  ...acting
}: Props): JSX.Element {
  const line = useRef<HTMLTableRowElement>(null);
  useLayoutEffect(() => {
    const top = open ? (line.current?.getBoundingClientRect().top ?? 0) : 0;
    if (top < 0 || top > 0.7 * innerHeight) line.current?.scrollIntoView();
  }, [open]);
  // The name's button is for the keyboard; its click arrives here too.
  const toggle = ({ detail }: MouseEvent): void => {
    if (detail > 0 && getSelection()?.type === "Range") return;
    const page = line.current?.closest("table")?.dataset.page;
    navigate(
      here({ row: open ? null : rowKey(row), zoom: null, page: page === "1" ? null : page }),
    );
  };
  const notes = notesText(row);
  return (
    <>
      <tr ref={line} class={`report-row ${toneOf(row)}`} onClick={toggle}>
        <th scope="row">
          <button aria-expanded={open}>
            <Name name={row.name} />
          </button>
          <small>
            {badge && <Badge word={statusOf(row)} />} {label}
            {notes && <span class="note"> · {notes}</span>}
          </small>
          {row.reason !== undefined && !(repeats && row.evidence === "unaffected") && (
            <small class="reason">{row.reason}</small>
          )}
          {row.cause !== undefined && <span class="report-cause">{row.cause}</span>}
          {row.unexplained !== undefined && (
            <small class="reason">No cause found: {row.unexplained}</small>
          )}
          <RowKernels row={row} report={acting.report} />
        </th>
        {SIDES.map((side) => {
          const rate = bandwidth(row, side);
          return (
            <td key={side} class="number" data-label={side}>
              {valueText(row[side], unitOf(row, side)) || "–"}
              {rate !== null && <small>{rateText(rate)}</small>}
            </td>
          );
        })}
        <td class="number">
          {row.change !== null && (
            <strong class="change">{changeText(row.change, row.unit)}</strong>
          )}
        </td>
        <td class="interval">
          <IntervalBar row={row} reach={reach} />
          <small>
            {[
              row.interval && intervalText(row.change ?? 0, row.interval),
              row.pairs && countText(row.pairs, "pair"),
            ]
              .filter(Boolean)
              .join(" · ")}
          </small>
        </td>
      </tr>
      {open && (
        <tr class={`report-detail ${toneOf(row)}`}>
          <td colSpan={5}>
            {row.evidence === "unaffected" ? (
              <UnaffectedDetail row={row} project={acting.source.project} />
            ) : (
              <Detail {...acting} row={row} />
            )}
          </td>
        </tr>
      )}
    </>
  );
}
