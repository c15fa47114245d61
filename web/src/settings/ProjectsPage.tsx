import "./settings.css";
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { call } from "../api";
import { useAttempt } from "../components/Action";
import { Card } from "../components/Card";
import { Command } from "../components/Command";
import { Empty } from "../components/Empty";
import { Heading } from "../components/Heading";
import { useIsAdmin, useSession } from "../session";
import type { Project } from "../types";
import { ChoiceField, readForm, TextField } from "./fields";
import { FORGES, Webhook } from "./Webhook";

function FirstSteps(): JSX.Element {
  const { url, token } = useSession();
  return (
    <Card
      title={token ? "Add your first project" : "Nothing is public here"}
      aside={
        !token && (
          <a class="button primary" href="/session">
            Sign in
          </a>
        )
      }
    >
      <ol class="steps">
        <li>
          <p>Point the command line at this server. DATA is its data folder.</p>
          <Command
            text={`export KERNELPACE_SERVER=${url} KERNELPACE_TOKEN=$(cat DATA/admin.token)`}
          />
        </li>
        <li>
          <p>Add a repository. This prints the webhook to paste into its forge.</p>
          <Command text="kernelpace project add https://github.com/OWNER/REPOSITORY" />
        </li>
        <li>
          <p>On the GPU machine, start a runner, unless the server has its own.</p>
          <Command text="KERNELPACE_TOKEN=$(kernelpace token create runner) kernelpace runner" />
        </li>
        <li>
          <p>
            In the repository, describe its benchmarks. Then commit that, and open a pull request.
          </p>
          <Command text="kernelpace init" />
        </li>
      </ol>
    </Card>
  );
}

function NewProject({ onMade }: { onMade: (made: Project) => void }): JSX.Element {
  const { start, busy, error } = useAttempt(onMade);
  return (
    <Card title="New project">
      <form
        class="padded stack"
        onSubmit={(event) => {
          const value = readForm(event);
          start(
            call("POST", "/projects", {
              name: value("name"),
              repository: value("repository"),
              forge: { kind: value("kind") },
            }),
          );
        }}
      >
        <div class="fields">
          <TextField label="Name" name="name" required autofocus />
          <TextField
            label="Repository"
            name="repository"
            hint="Where runners fetch from. Leave it empty if you only upload."
          />
          <ChoiceField label="Forge" name="kind" choices={FORGES} />
        </div>
        <div class="row">
          <button class="primary" disabled={busy}>
            Add the project
          </button>
          {error}
        </div>
      </form>
    </Card>
  );
}

export function ProjectsPage(): JSX.Element {
  const { projects, token, reload } = useSession();
  const isAdmin = useIsAdmin();
  const [adding, setAdding] = useState(false);
  const [made, setMade] = useState<Project>();
  const finish = (project: Project): void => {
    setMade(project);
    setAdding(false);
    reload();
  };
  return (
    <div class="stack">
      <Heading title="Projects">
        {isAdmin && (
          <button
            aria-expanded={adding}
            onClick={() => {
              setAdding(!adding);
            }}
          >
            New project
          </button>
        )}
      </Heading>
      {adding && <NewProject onMade={finish} />}
      {made && <Webhook project={made} />}
      {projects.length > 0 ? (
        <ul class="card list projects">
          {projects.map((project) => (
            <li key={project.name}>
              <div class="grow">
                <a href={`/projects/${project.name}`}>{project.name}</a>
                <small>{project.repository ?? "Uploads only"}</small>
              </div>
              <span class="badge">{project.public ? "public" : "private"}</span>
              <img
                src={`/projects/${project.name}/badge.svg`}
                alt="The default branch's verdict"
                height="20"
              />
            </li>
          ))}
        </ul>
      ) : token && !isAdmin ? (
        <Empty title="No projects yet">An administrator can add one.</Empty>
      ) : (
        <FirstSteps />
      )}
    </div>
  );
}
