import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { call } from "../api";
import { useAttempt } from "../components/Action";
import { here, navigate } from "../router";
import { useIsAdmin } from "../session";
import { readForm } from "../settings/fields";
import type { Benchmark } from "./types";

/** Gives a benchmark the name that its code now uses, so that its history goes on. */
export function Rename(props: { project: string; benchmark: Benchmark }): JSX.Element | null {
  const { name, suite } = props.benchmark;
  const [newName, setNewName] = useState<string>();
  const { start, busy, error } = useAttempt(() => {
    navigate(here({ benchmark: newName?.trim() }), true);
  });
  if (!useIsAdmin(props.project)) return null;
  if (newName === undefined)
    return (
      <button
        onClick={() => {
          setNewName(name);
        }}
      >
        Rename…
      </button>
    );
  return (
    <form
      class="row rename"
      onSubmit={(event) => {
        const body = { benchmark: name, suite, new_name: readForm(event)("new_name") };
        start(call("POST", `/projects/${props.project}/benchmarks/rename`, body));
      }}
    >
      <input
        name="new_name"
        aria-label="New name"
        required
        value={newName}
        onInput={(event) => {
          setNewName(event.currentTarget.value);
        }}
      />
      <button class="primary" disabled={busy}>
        Rename with its history
      </button>
      {error}
    </form>
  );
}
