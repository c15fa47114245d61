import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { call } from "../api";
import { sentence } from "../format";

/** Goes on to `next`, or else shows this page again. */
export function SignIn({ next }: { next?: string }): JSX.Element {
  const [token, setToken] = useState("");
  const [refusal, setRefusal] = useState<string>();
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
      <label class="field">
        <span>Token</span>
        <input
          id="token"
          type="password"
          autocomplete="current-password"
          autofocus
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
      <button class="primary">Sign in</button>
      <p class="quiet">
        The first token is in <code>admin.token</code>, in the server's data folder. An
        administrator can make you one of your own.
      </p>
    </form>
  );
}
