// Every request to the server. The dashboard uses the public API and nothing else.
import { useCallback, useEffect, useState } from "preact/hooks";
import { plainWords } from "./errors";
import type { Schemas } from "./types";

export const API = "/api/v1";
/** The event of a request that found its session gone. */
export const SIGNED_OUT = "kernelpace:signed-out";
const POLL_MS = 1000;

export interface Failure {
  state: "error";
  /** 0 if the server did not answer. */
  status: number;
  message: string;
}
export type Answer<T> = { state: "ready"; value: T } | Failure;
export type Loaded<T> = { state: "loading" } | Answer<T>;

/** One request. `token` is only for signing in; after that the session's cookie goes along. */
export async function call<T>(
  method: string,
  path: string,
  body?: unknown,
  token?: string,
): Promise<Answer<T>> {
  const headers: Record<string, string> = { "X-Kernelpace-Page": "1" };
  if (token !== undefined) headers.Authorization = `Bearer ${token}`;
  try {
    const reply = await fetch(API + path, {
      method,
      headers,
      body: body instanceof Blob ? body : JSON.stringify(body),
    });
    const isJson = reply.headers.get("Content-Type") === "application/json";
    const value: unknown = isJson ? await reply.json() : await reply.text();
    if (reply.ok) return { state: "ready", value: value as T };
    if (reply.status === 401) dispatchEvent(new Event(SIGNED_OUT));
    const message = isJson
      ? plainWords(reply.status, (value as Schemas["Error"]).error.message, token !== undefined)
      : `the server answered ${reply.status}`;
    return { state: "error", status: reply.status, message };
  } catch {
    return { state: "error", status: 0, message: "the server does not answer" };
  }
}

/**
 * Loads `path`, and again each second while `changing` says so or the server is away. With a null
 * path it waits. What it has stays on show during a `reload`.
 */
export function useApi<T>(
  path: string | null,
  changing?: (value: T) => boolean,
): Loaded<T> & { reload: () => void } {
  const [last, setLast] = useState<{ path: string; answer: Answer<T> }>();
  const [round, setRound] = useState(0);
  useEffect(() => {
    if (path === null) return;
    let timer = 0;
    let wanted = true;
    const poll = (): void => {
      void call<T>("GET", path).then((answer) => {
        if (!wanted) return;
        setLast({ path, answer });
        const again =
          answer.state === "ready"
            ? changing?.(answer.value)
            : answer.status === 0 || answer.status >= 502;
        if (again) timer = setTimeout(poll, document.hidden ? 10 * POLL_MS : POLL_MS);
      });
    };
    poll();
    return () => {
      wanted = false;
      clearTimeout(timer);
    };
  }, [path, round]);
  const reload = useCallback(() => {
    setRound((count) => count + 1);
  }, []);
  return { ...(last?.path === path ? last.answer : { state: "loading" }), reload };
}
