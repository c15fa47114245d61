import type { ComponentChildren, JSX } from "preact";
import { useState } from "preact/hooks";
import type { Answer } from "../api";
import { useAttempt } from "../components/Action";
import { readForm } from "./fields";

interface Props<T> {
  /** On its button. */
  verb: string;
  look?: "primary" | "danger";
  /** Null sends nothing, as when a question was answered with no. */
  send: (value: (name: string) => string | undefined) => Promise<Answer<T>> | null;
  /** Gives what to say beside the button, if anything. */
  onDone: (value: T) => string | undefined;
  children?: ComponentChildren;
}

/** Fields and the one request that they make. */
export function Form<T>({ verb, look, send, onDone, children }: Props<T>): JSX.Element {
  const [said, setSaid] = useState<string>();
  const { start, busy, error } = useAttempt<T>((value) => {
    setSaid(onDone(value));
  });
  return (
    <form
      class="padded stack"
      onInput={() => {
        setSaid(undefined);
      }}
      onSubmit={(event) => {
        const request = send(readForm(event));
        setSaid(undefined);
        if (request) start(request);
      }}
    >
      {children}
      <div class="row">
        <button class={look} disabled={busy}>
          {verb}
        </button>
        <span class="quiet" role="status">
          {said}
        </span>
        {error}
      </div>
    </form>
  );
}
