// Every request to the server. The dashboard uses the public API and nothing else.
import { useEffect, useState } from "preact/hooks";

export const API = "/api/v1";
const TOKEN_KEY = "kernelpace.token";
const POLL_MS = 1000;

export type Loaded<T> =
  | { state: "loading" }
  | { state: "ready"; value: T }
  | { state: "error"; status: number; message: string };

/** The token stays in this tab only. */
export function setToken(token: string | null): void {
  if (token === null) sessionStorage.removeItem(TOKEN_KEY);
  else sessionStorage.setItem(TOKEN_KEY, token);
  location.reload();
}

export function hasToken(): boolean {
  return sessionStorage.getItem(TOKEN_KEY) !== null;
}

async function load<T>(path: string): Promise<Loaded<T>> {
  const token = sessionStorage.getItem(TOKEN_KEY);
  try {
    const reply = await fetch(API + path, {
      headers: token === null ? {} : { Authorization: `Bearer ${token}` },
    });
    const isJson = reply.headers.get("Content-Type") === "application/json";
    const body: unknown = isJson ? await reply.json() : await reply.text();
    if (reply.ok) return { state: "ready", value: body as T };
    const message = isJson
      ? (body as { error: { message: string } }).error.message
      : reply.statusText;
    return { state: "error", status: reply.status, message };
  } catch {
    return { state: "error", status: 0, message: "The server does not answer." };
  }
}

/** Loads `path`, and again each second while `changing` says so or the server is away. */
export function useApi<T>(path: string, changing: (value: T) => boolean = () => false): Loaded<T> {
  const [loaded, setLoaded] = useState<Loaded<T>>({ state: "loading" });
  useEffect(() => {
    let timer = 0;
    let wanted = true;
    const poll = (): void => {
      void load<T>(path).then((next) => {
        if (!wanted) return;
        setLoaded(next);
        const away = next.state === "error" && (next.status === 0 || next.status >= 502);
        if (away || (next.state === "ready" && changing(next.value)))
          timer = setTimeout(poll, POLL_MS);
      });
    };
    poll();
    return () => {
      wanted = false;
      clearTimeout(timer);
    };
  }, [path]);
  return loaded;
}
