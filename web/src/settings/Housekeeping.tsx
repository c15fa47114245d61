import type { JSX } from "preact";
import { useRef } from "preact/hooks";
import { call } from "../api";
import { Card } from "../components/Card";
import { countText } from "../format";
import { address } from "../router";
import { useIsAdmin } from "../session";
import type { Project, Reply } from "../types";
import { TextField } from "./fields";
import { Form } from "./Form";
import { saveExport, sendImport } from "./transfer";

function Transfer({ project }: { project: string }): JSX.Element {
  const picker = useRef<HTMLInputElement>(null);
  return (
    <Card title="Export and import">
      <Form verb="Export" send={() => saveExport(project)} onDone={() => "Downloaded."}>
        <p>An export has the project's results, and no setting, token or log.</p>
      </Form>
      <Form
        verb="Import"
        send={() => {
          const file = picker.current?.files?.[0];
          return file ? sendImport(project, file) : null;
        }}
        onDone={({ added, skipped }) =>
          `Uploads and jobs added: ${added}; there already: ${skipped}.`
        }
      >
        <label class="field">
          <span>An export to add to this project</span>
          <input ref={picker} type="file" name="export" required />
        </label>
      </Form>
    </Card>
  );
}

function DeleteRuns({ project }: { project: string }): JSX.Element {
  return (
    <Form<Reply<"deleteRuns">>
      verb="Delete the runs"
      look="danger"
      send={(value) => {
        const [commit, testbed] = [value("commit"), value("testbed")];
        return confirm(
          `Delete the results of ${commit ?? ""} on ${testbed ?? "every testbed"}, for good?`,
        )
          ? call("DELETE", address(`/projects/${project}/runs`, { commit, testbed }))
          : null;
      }}
      onDone={({ deleted }) => `Deleted ${countText(deleted, "run")}.`}
    >
      <div class="fields">
        <TextField label="A commit that was measured badly" name="commit" required />
        <TextField label="Testbed" name="testbed" placeholder="Every one" />
      </div>
    </Form>
  );
}

function RenameAndDelete({ project }: { project: string }): JSX.Element {
  const root = `/projects/${project}`;
  return (
    <>
      <Form<Project>
        verb="Rename"
        send={(value) => call("PATCH", root, { name: value("new_name") })}
        onDone={({ name }) => {
          location.assign(`/projects/${name}/settings`);
          return "Renamed.";
        }}
      >
        <TextField
          label="New name"
          name="new_name"
          required
          hint="The webhook goes on working. Uploads and the badge need the new name."
        />
      </Form>
      <Form
        verb="Delete the project"
        look="danger"
        send={() => call("DELETE", root)}
        onDone={() => {
          location.assign("/");
          return "Deleted.";
        }}
      >
        <TextField
          label={`To delete the project, type ${project}`}
          name="doomed"
          required
          pattern={project.replaceAll(".", "\\.")}
          hint="Its results, jobs and tokens go for good."
        />
      </Form>
    </>
  );
}

export function Housekeeping({ project }: { project: string }): JSX.Element {
  return (
    <>
      <Transfer project={project} />
      <Card title="Housekeeping">
        <DeleteRuns project={project} />
        {useIsAdmin() && <RenameAndDelete project={project} />}
      </Card>
    </>
  );
}
