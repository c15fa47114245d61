import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { call, useApi } from "../api";
import { Action, useAttempt } from "../components/Action";
import { Await } from "../components/Await";
import { Card } from "../components/Card";
import { Command } from "../components/Command";
import { Heading } from "../components/Heading";
import { SignIn } from "../components/SignIn";
import { Time } from "../components/Time";
import { useSession } from "../session";
import type { Reply, Token } from "../types";
import { ChoiceField, readForm, TextField } from "./fields";

const ROLES = {
  read: "read: see reports",
  upload: "upload: send results, and read",
  runner: "runner: take jobs",
  admin: "admin: everything",
};

function NewToken({ onMade }: { onMade: () => void }): JSX.Element {
  const { projects } = useSession();
  const [made, setMade] = useState<Token>();
  const { start, busy, error } = useAttempt<Token>((token) => {
    setMade(token);
    onMade();
  });
  const scopes = {
    "": "Every project",
    ...Object.fromEntries(projects.map(({ name }) => [name, name])),
  };
  return (
    <Card title="New token">
      <form
        class="padded stack"
        onSubmit={(event) => {
          const value = readForm(event);
          start(
            call("POST", "/tokens", {
              name: value("name"),
              role: value("role"),
              project: value("project"),
            }),
          );
        }}
      >
        <div class="fields">
          <TextField label="Name" name="name" required placeholder="Who or what will use it" />
          <ChoiceField label="Role" name="role" choices={ROLES} />
          <ChoiceField label="For" name="project" choices={scopes} />
        </div>
        <div class="row">
          <button class="primary" disabled={busy}>
            Make the token
          </button>
          {error}
        </div>
        {made?.token !== undefined && (
          <div class="notice pass stack tight" role="status">
            <p>Copy the token for {made.name} now. It is not shown again.</p>
            <Command text={made.token} />
          </div>
        )}
      </form>
    </Card>
  );
}

export function TokensPage(): JSX.Element {
  const own = useSession().token;
  const loaded = useApi<Reply<"listTokens">>(own && "/tokens?limit=1000");
  if (!own) return <SignIn />;
  return (
    <Await loaded={loaded}>
      {({ tokens }) => (
        <div class="stack">
          <Heading title="Tokens" below="Revoking one also signs out every browser that used it." />
          <ul class="card list tokens">
            {tokens.map(({ id, name, role, project, created, built_in }) => (
              <li key={id}>
                <div class="grow">
                  <strong>{name}</strong> <span class="badge">{role}</span>
                  <small>
                    For {project ?? "every project"} · made <Time at={created} />
                  </small>
                </div>
                {id === own.id || built_in ? (
                  <small>
                    {built_in ? "The server's own runner uses this" : "You signed in with this"}
                  </small>
                ) : (
                  <Action
                    class="danger"
                    run={() => call("DELETE", `/tokens/${id}`)}
                    onDone={loaded.reload}
                    confirm={`Revoke ${name}? What uses it stops working.`}
                  >
                    Revoke
                  </Action>
                )}
              </li>
            ))}
          </ul>
          <NewToken onMade={loaded.reload} />
        </div>
      )}
    </Await>
  );
}
