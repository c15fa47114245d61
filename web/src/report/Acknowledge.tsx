import type { JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { call } from "../api";
import { Action, useAttempt } from "../components/Action";
import { countText } from "../format";
import { useIsAdmin } from "../session";
import { isWhole, type Source } from "./source";
import type { Report, Row } from "./types";

/** What a part needs that can change the report. */
export interface Acting {
  report: Report;
  source: Source;
  reload: () => void;
}

type Props = Acting & { row?: Row };

function Reason({
  report,
  source,
  reload,
  row,
  close,
}: Props & { close: () => void }): JSX.Element {
  const field = useRef<HTMLInputElement>(null);
  useLayoutEffect(() => field.current?.focus(), []);
  const { start, busy, error } = useAttempt(() => {
    close();
    reload();
  });
  const submit = (event: Event): void => {
    event.preventDefault();
    const { name, suite, instrument, testbed } = row ?? {};
    const reason = field.current?.value.trim();
    const body = { ...source.subject(report), name, suite, instrument, testbed, reason };
    start(call("POST", `/projects/${source.project}/acknowledgements`, body));
  };
  return (
    <form class="row report-reason" onSubmit={submit}>
      <input
        ref={field}
        name="reason"
        required
        pattern=".*\S.*"
        aria-label="Reason"
        placeholder="Why is this acceptable?"
      />
      <button class="primary" disabled={busy}>
        Accept {countText(row ? 1 : report.counts.regression, "regression")}
      </button>
      <button type="button" class="plain" onClick={close}>
        Cancel
      </button>
      {error}
    </form>
  );
}

/** Accepts one row's regression, or without a row all of them; or withdraws that. */
export function Acknowledge(props: Props): JSX.Element | null {
  const { report, source, reload, row } = props;
  const [asking, setAsking] = useState(false);
  const admin = useIsAdmin(source.project);
  const regressions = (row ? [row] : report.benchmarks).filter(
    (each) => each.status === "regression",
  );
  if (!admin || regressions.length === 0 || !(row ?? isWhole(report))) return null;

  const given = regressions.flatMap((each) => each.acknowledgement ?? []);
  const withdraw: () => ReturnType<typeof call> = async () => {
    for (const { id } of given) {
      const answer = await call("DELETE", `/projects/${source.project}/acknowledgements/${id}`);
      // Someone else may have withdrawn it first.
      if (answer.state === "error" && answer.status !== 404) return answer;
    }
    return { state: "ready", value: null };
  };
  if (given.length === regressions.length)
    return (
      <Action run={withdraw} onDone={reload}>
        Withdraw {row ? "the acknowledgement" : countText(given.length, "acknowledgement")}
      </Action>
    );
  if (asking)
    return (
      <Reason
        {...props}
        close={() => {
          setAsking(false);
        }}
      />
    );
  return (
    <button
      type="button"
      onClick={() => {
        setAsking(true);
      }}
    >
      {row ? "Acknowledge…" : "Acknowledge all…"}
    </button>
  );
}
