import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { API, call } from "../api";
import { FORGES } from "../forges";
import { sentence } from "../format";
import { address, useQuery } from "../router";
import { useSession } from "../session";

const FAILURES = new Map([
  ["expired", "That sign-in began too long ago, or in another browser. Try again."],
  ["denied", "You did not allow it on the forge, so you are not signed in."],
  ["refused", "The forge refused. An administrator should check the application's secret."],
  ["unreachable", "This server cannot reach the forge. Try again in a moment."],
]);

/** Goes on to `next`, or else shows this page again. */
export function SignIn({ next }: { next?: string }): JSX.Element {
  const [token, setToken] = useState("");
  const [refusal, setRefusal] = useState<string>();
  const { forges } = useSession();
  const failure = FAILURES.get(useQuery().get("failed") ?? "");
  const submit = (event: Event): void => {
    event.preventDefault();
    void call("POST", "/session", undefined, token.trim()).then((answer) => {
      if (answer.state === "error") setRefusal(answer.message);
      else if (next === undefined) location.reload();
      else location.assign(next);
    });
  };
  return (
    <form class="card stack sign-in" onSubmit={submit}>
      <h1>Sign in</h1>
      {failure && (
        <p class="notice fail" role="alert">
          {failure}
        </p>
      )}
      {forges.map(({ id, kind, url }) => (
        <a
          key={id}
          class="button primary"
          href={address(`${API}/sign-in/${id}`, {
            next: next ?? location.pathname + location.search,
          })}
        >
          Sign in with {FORGES[kind].title}
          {url !== FORGES[kind].site && ` at ${new URL(url).host}`}
        </a>
      ))}
      <label class="field">
        <span>Token</span>
        <input
          id="token"
          type="password"
          autocomplete="current-password"
          autofocus={forges.length === 0}
          required
          pattern="\s*[!-~]+\s*"
          placeholder="kp_…"
          onInput={(event) => {
            setToken(event.currentTarget.value);
          }}
        />
      </label>
      {refusal !== undefined && (
        <p class="notice fail" role="alert">
          {sentence(refusal)}
        </p>
      )}
      <button class={forges.length === 0 ? "primary" : ""}>Sign in</button>
      <p class="quiet">
        The first token is in <code>admin.token</code>, in the server's data folder. An
        administrator can make you one of your own.
      </p>
    </form>
  );
}
