import { useEffect, useRef } from "preact/hooks";
import { type Loaded, useApi } from "../api";
import type { Schemas } from "../types";

export type Queue = Schemas["Queue"];

/**
 * Follows the queue under `root`, which is cheap, and calls `onMove` whenever a job joins it, leaves
 * it or changes its state, so that what is dear need be loaded only then.
 */
export function useQueue(root: string, onMove: () => void): Loaded<Queue> & { reload: () => void } {
  const queue = useApi<Queue>(`${root}/queue`, () => true);
  const mark =
    queue.state === "ready"
      ? queue.value.jobs.map(({ id, state }) => `${id}${state}`).join()
      : null;
  const last = useRef<string | null>(null);
  useEffect(() => {
    if (last.current !== null && mark !== null) onMove();
    last.current = mark ?? last.current;
  }, [mark]);
  return queue;
}
