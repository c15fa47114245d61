import type { ComponentChildren, JSX } from "preact";
import { useState } from "preact/hooks";
import type { Answer } from "../api";
import { sentence } from "../format";

export interface Attempt<T> {
  start: (request: Promise<Answer<T>>) => void;
  busy: boolean;
  /** Why the last try failed, ready to show; else null. */
  error: JSX.Element | null;
}

/** The state of a request that changes something. */
export function useAttempt<T>(onDone: (value: T) => void): Attempt<T> {
  const [busy, setBusy] = useState(false);
  const [message, setMessage] = useState<string>();
  const start = (request: Promise<Answer<T>>): void => {
    setBusy(true);
    void request.then((answer) => {
      setBusy(false);
      setMessage(answer.state === "error" ? answer.message : undefined);
      if (answer.state === "ready") onDone(answer.value);
    });
  };
  const error =
    message === undefined ? null : (
      <span class="action-error" role="alert">
        {sentence(message)}
      </span>
    );
  return { start, busy, error };
}

interface Props<T> {
  run: () => Promise<Answer<T>>;
  onDone: (value: T) => void;
  /** A question to ask first. */
  confirm?: string;
  class?: string;
  children: ComponentChildren;
}

/** A button that makes one such request. */
export function Action<T>({
  run,
  onDone,
  confirm: question,
  class: look,
  children,
}: Props<T>): JSX.Element {
  const { start, busy, error } = useAttempt(onDone);
  const click = (): void => {
    if (question === undefined || confirm(question)) start(run());
  };
  return (
    <>
      <button type="button" class={look} disabled={busy} onClick={click}>
        {children}
      </button>
      {error}
    </>
  );
}
