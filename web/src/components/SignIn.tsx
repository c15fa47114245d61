import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { hasToken, setToken } from "../api";

export function SignIn({ refusal }: { refusal?: string }): JSX.Element {
  const [token, setTyped] = useState("");
  return (
    <form
      class="card sign-in"
      onSubmit={(event) => {
        event.preventDefault();
        setToken(token.trim());
      }}
    >
      <label for="token">Private projects need a token</label>
      {hasToken() && refusal !== undefined && <p role="alert">That did not work: {refusal}.</p>}
      <input
        id="token"
        type="password"
        required
        pattern="\s*[!-~]+\s*"
        onInput={(event) => {
          setTyped(event.currentTarget.value);
        }}
      />
      <button>Sign in</button>
      <p class="quiet">
        An administrator makes one with <code>kernelpace token create read</code>.
      </p>
    </form>
  );
}
