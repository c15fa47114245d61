// Two sides' call trees as one, matched by the names on the way to each call.
import { SIDES, type Call, type Side } from "./types";

export interface Frame extends Record<Side, number | null> {
  id: number;
  name: string;
  caller: Frame | null;
  callees: Map<string, Frame>;
  /** Room for its larger side, and for all of its callees. */
  size: number;
}

export interface Placed {
  frame: Frame;
  level: number;
  /** As parts of the whole width. */
  left: number;
  width: number;
}

/**
 * By their ids. The first is the whole benchmark, and a caller comes before its callees. With no
 * totals, the whole is the sum of the outermost calls.
 */
export function mergeCalls(
  calls: Record<Side, Call[]>,
  totals: Record<Side, number | null> | null,
): [Frame, ...Frame[]] {
  const blank = (id: number, name: string, caller: Frame | null): Frame => {
    return { id, name, caller, callees: new Map(), size: 0, base: null, head: null };
  };
  const total = (side: Side): number | null =>
    totals
      ? totals[side]
      : calls[side].reduce((sum, [, cost, depth]) => sum + (depth ? 0 : cost), 0);
  const root = { ...blank(0, "all", null), base: total("base"), head: total("head") };
  const frames: [Frame, ...Frame[]] = [root];
  for (const side of SIDES) {
    const stack = [root];
    for (const [name, cycles, depth] of calls[side]) {
      const caller = stack[depth] ?? root;
      const frame = caller.callees.get(name) ?? blank(frames.length, name, caller);
      if (frame.id === frames.length) frames.push(frame);
      caller.callees.set(name, frame);
      frame[side] = cycles;
      stack[depth + 1] = frame;
    }
  }
  for (const frame of [...frames].reverse()) {
    frame.size = Math.max(frame.size, frame.base ?? 0, frame.head ?? 0);
    if (frame.caller) frame.caller.size += frame.size;
  }
  return frames;
}

/** The focus and its callers take the whole width. What is too thin to see is left out. */
export function placeFrames(focus: Frame): Placed[] {
  const line: Frame[] = [];
  for (let frame = focus.caller; frame; frame = frame.caller) line.unshift(frame);
  const placed = line.map((frame, level) => ({ frame, level, left: 0, width: 1 }));
  const place = (frame: Frame, level: number, left: number): number => {
    const width = frame.size / focus.size;
    if (!(width >= 0.004)) return width || 0;
    placed.push({ frame, level, left, width });
    for (const callee of [...frame.callees.values()].sort((a, b) => b.size - a.size))
      left += place(callee, level + 1, left);
    return width;
  };
  place(focus, line.length, 0);
  return placed;
}
