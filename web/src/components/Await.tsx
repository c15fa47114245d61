import type { ComponentChildren, JSX } from "preact";
import type { Loaded } from "../api";
import { SignIn } from "./SignIn";

interface Props<T> {
  loaded: Loaded<T>;
  children: (value: T) => ComponentChildren;
}

/** The loading and error states that every page shares. */
export function Await<T>({ loaded, children }: Props<T>): JSX.Element {
  if (loaded.state === "loading") return <p class="quiet">Loading…</p>;
  if (loaded.state === "ready") return <>{children(loaded.value)}</>;
  if (loaded.status === 401 || loaded.status === 403) return <SignIn refusal={loaded.message} />;
  return (
    <p class="notice" role="alert">
      {loaded.message}
    </p>
  );
}
