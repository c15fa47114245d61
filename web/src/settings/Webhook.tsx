import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { call } from "../api";
import { Action } from "../components/Action";
import { Card } from "../components/Card";
import { Command } from "../components/Command";
import { FORGES } from "../forges";
import type { Project } from "../types";

function randomSecret(): string {
  return Array.from(crypto.getRandomValues(new Uint8Array(20)), (byte) =>
    byte.toString(16).padStart(2, "0"),
  ).join("");
}

/** What to paste into the forge. It keeps a secret, so give it the project as its key. */
export function Webhook({ project }: { project: Project }): JSX.Element {
  const [secret, setSecret] = useState(project.webhook_secret);
  const fresh = randomSecret();
  return (
    <Card title={`The webhook of ${project.name}`}>
      <div class="padded stack">
        <p>
          Add it to the repository on {FORGES[project.forge.kind].title}, for{" "}
          {FORGES[project.forge.kind].events}.
        </p>
        <div class="field">
          <span>Address</span>
          <Command text={project.webhook_url} />
        </div>
        <div class="field">
          <span>Secret</span>
          {secret === undefined ? (
            <div class="row">
              <Action
                run={() => call("PATCH", `/projects/${project.name}`, { webhook_secret: fresh })}
                onDone={() => {
                  setSecret(fresh);
                }}
                confirm="Webhooks are refused until the forge has the new secret. Go on?"
              >
                Make a new secret
              </Action>
              <small>The present one cannot be shown again.</small>
            </div>
          ) : (
            <>
              <Command text={secret} />
              <small>It is not shown again.</small>
            </>
          )}
        </div>
      </div>
    </Card>
  );
}
