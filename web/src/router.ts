// The address is the state: whatever a view shows can be shared, and Back returns to it.
import type { JSX } from "preact";
import { useEffect, useLayoutEffect, useState } from "preact/hooks";

export interface Route {
  /** Must fit the whole path. Its groups are given to `page`. */
  path: RegExp;
  page: (...groups: string[]) => JSX.Element;
}

export type Query = Record<string, string | number | null | undefined>;

const MOVED = "kernelpace:moved";

function fill(params: URLSearchParams, query: Query): string {
  for (const [name, value] of Object.entries(query)) {
    if (value === null || value === undefined || value === "") params.delete(name);
    else params.set(name, String(value));
  }
  const text = params.toString();
  return text && `?${text}`;
}

/** A page's or an API route's address. Empty values are left out. */
export function address(path: string, query: Query): string {
  return path + fill(new URLSearchParams(), query);
}

/** This page's address with some of its query changed. */
export function here(changes: Query): string {
  return location.pathname + fill(new URLSearchParams(location.search), changes);
}

/** With `replace`, as for typing and zooming, Back skips it. */
export function navigate(to: string, replace = false): void {
  const from = location.pathname;
  history[replace ? "replaceState" : "pushState"](null, "", to);
  if (location.pathname !== from) scrollTo(0, 0);
  dispatchEvent(new Event(MOVED));
}

/** The query, with a new render whenever the address changes. */
export function useQuery(): URLSearchParams {
  const [, setHref] = useState(location.href);
  useLayoutEffect(() => {
    const update = (): void => {
      setHref(location.href);
    };
    addEventListener("popstate", update);
    addEventListener(MOVED, update);
    return () => {
      removeEventListener("popstate", update);
      removeEventListener(MOVED, update);
    };
  }, []);
  return new URLSearchParams(location.search);
}

export function useTitle(title: string): void {
  useEffect(() => {
    document.title = `${title} · kernelpace`;
  }, [title]);
}

/** Makes plain links to our pages load without a reload. */
export function followLinks(event: MouseEvent): void {
  const link = event.target instanceof Element ? event.target.closest("a") : null;
  const modified =
    event.button !== 0 || event.metaKey || event.ctrlKey || event.shiftKey || event.altKey;
  const target = link?.getAttribute("href") ?? "";
  if (modified || event.defaultPrevented || link?.hasAttribute("download")) return;
  if (!/^\/(?!\/|api\/)/.test(target) || target.includes("/badge.svg")) return;
  event.preventDefault();
  navigate(target);
}
