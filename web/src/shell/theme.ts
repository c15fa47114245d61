// Light or dark: the system's choice, until the reader makes their own.
import { useEffect, useState } from "preact/hooks";

export type Theme = "light" | "dark";

const KEY = "kernelpace.theme";
const CHANGED = "kernelpace:theme";
const system = matchMedia("(prefers-color-scheme: dark)");

function current(): Theme {
  const chosen = localStorage.getItem(KEY);
  return chosen === "light" || chosen === "dark" ? chosen : system.matches ? "dark" : "light";
}

export function applyTheme(): void {
  document.documentElement.dataset.theme = current();
  dispatchEvent(new Event(CHANGED));
}
system.addEventListener("change", applyTheme);

export function toggleTheme(): void {
  localStorage.setItem(KEY, current() === "dark" ? "light" : "dark");
  applyTheme();
}

/** For what cannot follow the style sheet by itself, such as a canvas. */
export function useTheme(): Theme {
  const [theme, setTheme] = useState(current);
  useEffect(() => {
    const update = (): void => {
      setTheme(current());
    };
    addEventListener(CHANGED, update);
    return () => {
      removeEventListener(CHANGED, update);
    };
  }, []);
  return theme;
}
