import type { ComponentChildren, JSX } from "preact";
import type { Loaded } from "../api";
import { sentence } from "../format";
import { SignIn } from "./SignIn";

export function Problem({ message, retry }: { message: string; retry?: () => void }): JSX.Element {
  return (
    <div class="notice fail row" role="alert">
      <span class="spacer">{sentence(message)}</span>
      {retry && <button onClick={retry}>Try again</button>}
    </div>
  );
}

interface Props<T> {
  loaded: Loaded<T> & { reload?: () => void };
  children: (value: T) => ComponentChildren;
}

/** The loading and error states that every view shares. */
export function Await<T>({ loaded, children }: Props<T>): JSX.Element {
  if (loaded.state === "loading")
    return (
      <p class="loading" role="status">
        Loading…
      </p>
    );
  if (loaded.state === "ready") return <>{children(loaded.value)}</>;
  if (loaded.status === 401) return <SignIn />;
  return <Problem message={loaded.message} retry={loaded.reload} />;
}
