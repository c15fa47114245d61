import type { JSX } from "preact";
import { type Answer, API, call } from "../api";
import { Action } from "../components/Action";
import { Card } from "../components/Card";
import { Command } from "../components/Command";
import { Empty } from "../components/Empty";
import { Heading } from "../components/Heading";
import { FORGE_CHOICES, FORGES } from "../forges";
import { valueText } from "../format";
import { useIsAdmin, useSession } from "../session";
import type { Reply } from "../types";
import { ChoiceField, TextField } from "./fields";
import { Form } from "./Form";

function Applications(): JSX.Element {
  const { forges, url, reload } = useSession();
  return (
    <Card title="Sign in with a forge">
      <ul class="list">
        {forges.map(({ id, kind, url: site }) => (
          <li key={id}>
            <div class="grow">
              <strong>{FORGES[kind].title}</strong>
              <small>{site}</small>
            </div>
            <Action
              class="danger"
              run={() => call("DELETE", `/oauth-apps/${id}`)}
              onDone={reload}
              confirm={`Remove ${site}? All who came through it are signed out.`}
            >
              Remove
            </Action>
          </li>
        ))}
      </ul>
      <Form
        verb="Add the application"
        look="primary"
        send={(value) =>
          call(
            "POST",
            "/oauth-apps",
            Object.fromEntries(
              ["kind", "url", "client_id", "client_secret"].map((name) => [name, value(name)]),
            ),
          )
        }
        onDone={() => {
          reload();
          return "Added.";
        }}
      >
        <p>
          People then read the projects whose repositories they can read, and accept and run where
          they can write. Register an OAuth application on the forge, with this callback address:
        </p>
        <Command text={`${url}${API}/sign-in/callback`} />
        <div class="fields">
          <ChoiceField label="Forge" name="kind" choices={FORGE_CHOICES} />
          <TextField
            label="Its address"
            name="url"
            type="url"
            required
            placeholder="https://github.com"
          />
        </div>
        <div class="fields">
          <TextField label="Client id" name="client_id" required />
          <TextField
            label="Client secret"
            name="client_secret"
            type="password"
            autocomplete="new-password"
            required
          />
        </div>
      </Form>
    </Card>
  );
}

/** Each request does a little, so that others get their turn. */
async function compact(): Promise<Answer<Reply<"compact">>> {
  for (let freed = 0; ;) {
    const answer = await call<Reply<"compact">>("POST", "/compact");
    if (answer.state === "error") return answer;
    freed += answer.value.freed_bytes;
    if (!answer.value.more) return { ...answer, value: { ...answer.value, freed_bytes: freed } };
  }
}

export function ServerPage(): JSX.Element {
  if (!useIsAdmin())
    return <Empty title="For administrators">Sign in with an administrator's token.</Empty>;
  return (
    <div class="stack">
      <Heading title="Server" />
      <div class="columns">
        <Applications />
        <Card title="Disk space">
          <Form
            verb="Give space back"
            send={compact}
            onDone={({ freed_bytes, database_bytes }) =>
              `Freed ${valueText(freed_bytes, "B")}. The database takes ${valueText(database_bytes, "B")}.`
            }
          >
            <p>
              What was deleted leaves room in the database for new results. This returns that room
              to the disk, while the server goes on working.
            </p>
          </Form>
        </Card>
      </div>
    </div>
  );
}
