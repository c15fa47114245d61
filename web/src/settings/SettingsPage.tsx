import type { ComponentChildren, JSX } from "preact";
import { useRef } from "preact/hooks";
import { call } from "../api";
import { Card } from "../components/Card";
import { Command } from "../components/Command";
import { Empty } from "../components/Empty";
import { Heading } from "../components/Heading";
import { FORGE_CHOICES } from "../forges";
import { sentence } from "../format";
import { useIsAdmin, useProject, useSession } from "../session";
import type { Project } from "../types";
import { Deliveries } from "./Deliveries";
import { ChoiceField, SwitchField, TextField } from "./fields";
import { Form } from "./Form";
import { Housekeeping } from "./Housekeeping";
import { Webhook } from "./Webhook";

const MEASURES = {
  all: "All",
  ready: "All but drafts",
  labelled: "Labelled ones",
  none: "Only on request",
};

interface FormProps {
  title: string;
  project: Project;
  /** The request's body. A value is undefined if it was not touched, and empty if it was cleared. */
  changes: (value: (name: string) => string | undefined) => object;
  children: ComponentChildren;
}

/** A secret's field is always empty, so that says nothing. */
function filled(secret: string | undefined): string | undefined {
  return secret === "" ? undefined : secret;
}

/** It sends only what was touched, so that an old tab undoes nobody's change. */
function SettingsForm({ title, project, changes, children }: FormProps): JSX.Element {
  const { reload } = useSession();
  const touched = useRef(new Set<string>()).current;
  const note = ({ target }: Event): void => {
    touched.add((target as HTMLInputElement).name);
  };
  return (
    <Card title={title}>
      <Form
        verb="Save"
        look="primary"
        send={(value) =>
          call(
            "PATCH",
            `/projects/${project.name}`,
            changes((name) => (touched.has(name) ? (value(name) ?? "") : undefined)),
          )
        }
        onDone={() => {
          touched.clear();
          reload();
          return "Saved.";
        }}
      >
        <div class="stack" onInput={note} onChange={note}>
          {children}
        </div>
      </Form>
    </Card>
  );
}

function Measuring({ project }: { project: Project }): JSX.Element {
  const changes: FormProps["changes"] = (value) => ({
    ...Object.fromEntries(
      ["repository", "default_branch", "measure", "label"].map((name) => [name, value(name)]),
    ),
    ...Object.fromEntries(
      ["public", "informational", "build_network"].map((name) => [
        name,
        value(name) === undefined ? undefined : value(name) !== "",
      ]),
    ),
    runner_labels: value("runner_labels")
      ?.split(/[\s,]+/)
      .filter(Boolean),
  });
  return (
    <SettingsForm title="Measuring" project={project} changes={changes}>
      <TextField
        label="Repository"
        name="repository"
        defaultValue={project.repository ?? ""}
        hint="Where runners fetch from."
      />
      <div class="fields">
        <TextField
          label="Default branch"
          name="default_branch"
          defaultValue={project.default_branch ?? ""}
          placeholder="The forge's"
        />
        <ChoiceField
          label="Pull requests"
          name="measure"
          choices={MEASURES}
          chosen={project.measure}
        />
        <TextField label="Label" name="label" required defaultValue={project.label} />
      </div>
      <TextField
        label="Runner labels"
        name="runner_labels"
        defaultValue={project.runner_labels.join(", ")}
        placeholder="Any runner"
        hint="Only a runner with all of them takes its jobs."
      />
      <SwitchField
        label="Public"
        name="public"
        on={project.public}
        hint="Anyone can read its reports and logs."
      />
      <SwitchField
        label="Informational"
        name="informational"
        on={project.informational}
        hint="No status of ours blocks a merge."
      />
      <SwitchField
        label="Builds may use the network"
        name="build_network"
        on={project.build_network}
        hint="That goes for approved forks too. Benchmarks never have it."
      />
    </SettingsForm>
  );
}

function Forge({ project }: { project: Project }): JSX.Element {
  const { forge } = project;
  const changes: FormProps["changes"] = (value) => ({
    poll: value("poll"),
    forge: {
      kind: value("kind"),
      api_url: value("api_url"),
      repo: value("repo"),
      token: value("forget") ? "" : filled(value("token")),
    },
  });
  const stored = forge.app_id === null ? "One is stored" : `The App ${forge.app_id} is used`;
  return (
    <SettingsForm title="Forge" project={project} changes={changes}>
      {forge.error && (
        <p class="notice fail" role="alert">
          {sentence(forge.error)}
        </p>
      )}
      {!forge.posts && (
        <p class="notice">With no token, nothing is posted and nothing is polled.</p>
      )}
      <div class="fields">
        <ChoiceField label="Kind" name="kind" choices={FORGE_CHOICES} chosen={forge.kind} />
        <TextField
          label="Repository"
          name="repo"
          defaultValue={forge.repo ?? ""}
          placeholder="owner/name"
        />
        <TextField
          label="Poll every"
          name="poll"
          required
          defaultValue={project.poll}
          placeholder="1m, or off"
        />
      </div>
      <TextField
        label="API address"
        name="api_url"
        type="url"
        defaultValue={forge.api_url ?? ""}
        placeholder="The forge's public one"
        hint="A change of kind or address drops the stored token."
      />
      <TextField
        label="Token"
        name="token"
        type="password"
        autocomplete="new-password"
        placeholder={forge.posts ? stored : ""}
      />
      {forge.posts && <SwitchField label="Forget the stored one" name="forget" on={false} />}
    </SettingsForm>
  );
}

function DefaultBranch({ project }: { project: Project }): JSX.Element {
  const changes: FormProps["changes"] = (value) => ({
    drift_tag: value("drift_tag"),
    drift_every: value("drift_every"),
    notify_url: value("silence") ? "" : filled(value("notify_url")),
  });
  return (
    <SettingsForm title="The default branch" project={project} changes={changes}>
      {project.notify_error && (
        <p class="notice fail" role="alert">
          {sentence(project.notify_error)}
        </p>
      )}
      <div class="fields">
        <TextField
          label="Measure it against the tag"
          name="drift_tag"
          defaultValue={project.drift_tag ?? ""}
          hint="This catches small steps that add up."
        />
        <TextField label="Every" name="drift_every" required defaultValue={project.drift_every} />
      </div>
      <TextField
        label="Announce its regressions to"
        name="notify_url"
        type="url"
        placeholder={project.notifies ? "An address is stored" : ""}
        hint="A webhook's address, such as one of Slack's."
      />
      {project.notifies && <SwitchField label="Stop announcing" name="silence" on={false} />}
    </SettingsForm>
  );
}

function ReadmeBadge({ project }: { project: Project }): JSX.Element {
  const page = `${useSession().url}/projects/${project.name}`;
  return (
    <Card
      title="README badge"
      aside={<img src={`/projects/${project.name}/badge.svg`} alt="The badge" height="20" />}
    >
      <div class="padded stack tight">
        <Command text={`[![kernelpace](${page}/badge.svg)](${page})`} />
        <small>
          It shows the verdict on the default branch's tip.{" "}
          {!project.public && "While the project is private, others see only that word."}
        </small>
      </div>
    </Card>
  );
}

export function SettingsPage({ name }: { name: string }): JSX.Element {
  const project = useProject(name);
  if (!useIsAdmin(name) || !project)
    return <Empty title="For administrators">Sign in with an administrator's token.</Empty>;
  return (
    <div class="stack">
      <Heading
        title="Settings"
        below={
          <>
            Thresholds and suites are in the repository's <code>kernelpace.yml</code>.
          </>
        }
      />
      <div class="columns">
        <div class="stack">
          <Measuring project={project} />
          <Forge project={project} />
          <DefaultBranch project={project} />
        </div>
        <div class="stack">
          <Webhook key={project.name} project={project} />
          <ReadmeBadge project={project} />
          <Deliveries project={project.name} />
          <Housekeeping project={project.name} />
        </div>
      </div>
    </div>
  );
}
