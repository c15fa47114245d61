import type { JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { call } from "../api";
import { Action, useAttempt } from "../components/Action";
import { countText } from "../format";
import { useMayWrite } from "../session";
import { isWhole, type Source } from "./source";
import type { Report, Row } from "./types";

/** What a part needs that can change the report. */
export interface Acting {
  report: Report;
  source: Source;
  reload: () => void;
}

type Props = Acting & { row?: Row };

function acceptableText(report: Report, row?: Row): string {
  const count = row ? 1 : report.acceptable;
  const regressions = (row ? [row] : report.benchmarks).filter(
    (each) => each.acceptable && each.status === "regression",
  );
  return countText(count, regressions.length === count ? "regression" : "finding");
}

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
    const shown = { ...source.subject(report), fingerprint: report.fingerprint };
    const body = { ...shown, name, suite, instrument, testbed, reason };
    const request = call("POST", `/projects/${source.project}/acknowledgements`, body);
    start(request);
    void request.then((answer) => {
      const reportHasChanged = answer.state === "error" && answer.status === 409;
      if (reportHasChanged) reload();
    });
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
        Accept {acceptableText(report, row)}
      </button>
      <button type="button" class="plain" onClick={close}>
        Cancel
      </button>
      {error}
    </form>
  );
}

/** Accepts what holds up one row, or without a row the whole report; or withdraws that. */
export function Acknowledge(props: Props): JSX.Element | null {
  const { report, source, reload, row } = props;
  const [asking, setAsking] = useState(false);
  const mayWrite = useMayWrite(source.project);
  const waiting = row ? row.acceptable : report.acceptable > 0;
  const given = [
    ...(row ? [row] : report.benchmarks).flatMap((each) => each.acknowledgement ?? []),
    ...(row ? [] : report.acknowledgements),
  ];
  if (!mayWrite || !(waiting || given.length > 0) || !(row ?? isWhole(report))) return null;

  const withdraw = (): ReturnType<typeof call> =>
    call("POST", `/projects/${source.project}/acknowledgements/withdraw`, {
      ids: given.map(({ id }) => id),
    });
  if (!waiting)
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
