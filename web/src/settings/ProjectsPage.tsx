import "./settings.css";
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { type Answer, call } from "../api";
import { Card } from "../components/Card";
import { Empty } from "../components/Empty";
import { Heading } from "../components/Heading";
import { apiUrlOf, FORGE_CHOICES, type ForgeKind, kindOf, placeOf } from "../forges";
import { useIsAdmin, useSession, useViewer } from "../session";
import type { Project } from "../types";
import { ChoiceField, TextField } from "./fields";
import { Form } from "./Form";
import { Webhook } from "./Webhook";

function add(value: (name: string) => string | undefined): Promise<Answer<Project>> {
  const repository = value("repository");
  const place = placeOf(repository ?? "");
  const kind = (value("kind") as ForgeKind | undefined) ?? kindOf(place?.site ?? "");
  const token = value("token");
  const refuse = (message: string): Promise<Answer<Project>> =>
    Promise.resolve({ state: "error", status: 400, message });
  if (repository && !/^\/|:/.test(repository))
    return refuse("the repository must be an address, or a folder's whole path from /");
  if (place && !kind) return refuse(`choose which forge ${place.site} is`);
  if (token && !place) return refuse("a token needs a repository that is on a forge");
  const name = value("name") ?? /([^/:]+?)(?:\.git)?\/*$/.exec(repository ?? "")?.[1];
  if (!name) return refuse("give a repository or a name");
  const forge =
    place && kind
      ? { kind, api_url: apiUrlOf(kind, place.site), repo: place.repo, token }
      : { kind };
  return call("POST", "/projects", { name, repository, forge });
}

function NewProject(props: { title: string; onMade: (made: Project) => void }): JSX.Element {
  return (
    <Card title={props.title}>
      <Form
        verb="Add the project"
        look="primary"
        send={add}
        onDone={(made) => {
          props.onMade(made);
          return undefined;
        }}
      >
        <TextField
          label="Repository"
          name="repository"
          autofocus
          placeholder="https://github.com/OWNER/REPOSITORY"
          hint="Its address, or a folder on the runner's machine. Leave it empty if you only upload."
        />
        <div class="fields">
          <TextField label="Name" name="name" placeholder="The repository's" />
          <ChoiceField label="Forge" name="kind" choices={{ "": "Detect", ...FORGE_CHOICES }} />
          <TextField
            label="The forge's token"
            name="token"
            type="password"
            autocomplete="new-password"
            hint="It fetches a private repository, and posts verdicts."
          />
        </div>
      </Form>
    </Card>
  );
}

function Made({ project }: { project: Project }): JSX.Element {
  return (
    <>
      <p class="notice pass row" role="status">
        <span class="spacer">{project.name} is added.</span>
        <a class="button primary" href={`/projects/${project.name}`}>
          Get its first report
        </a>
      </p>
      <Webhook project={project} />
    </>
  );
}

function Nothing(): JSX.Element {
  return useViewer() === null ? (
    <Empty title="Nothing is public here">
      <a class="button primary" href="/session">
        Sign in
      </a>
    </Empty>
  ) : (
    <Empty title="No projects for you yet">
      There is none that you may read. An administrator can add one.
    </Empty>
  );
}

export function ProjectsPage(): JSX.Element {
  const { projects, reload } = useSession();
  const isAdmin = useIsAdmin();
  const [adding, setAdding] = useState(false);
  const [made, setMade] = useState<Project>();
  const isFirst = isAdmin && projects.length === 0 && !made;
  const finish = (project: Project): void => {
    setMade(project);
    setAdding(false);
    reload();
  };
  return (
    <div class="stack">
      <Heading title="Projects">
        {isAdmin && !isFirst && (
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
      {(adding || isFirst) && (
        <NewProject title={isFirst ? "Add your first project" : "New project"} onMade={finish} />
      )}
      {made && <Made key={made.name} project={made} />}
      {projects.length > 0 && (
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
      )}
      {projects.length === 0 && !isAdmin && <Nothing />}
    </div>
  );
}
