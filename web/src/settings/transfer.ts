// A project's export as a file: one page of JSON on each line.
import { type Answer, call, type Failure } from "../api";
import { address } from "../router";
import type { Reply } from "../types";

export async function saveExport(project: string): Promise<Answer<null>> {
  const lines: string[] = [];
  let cursor: string | null = null;
  do {
    const page: Answer<Reply<"exportProject">> = await call(
      "GET",
      address(`/projects/${project}/export`, { cursor }),
    );
    if (page.state === "error") return page;
    lines.push(`${JSON.stringify(page.value)}\n`);
    cursor = page.value.next;
  } while (cursor !== null);
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob(lines));
  link.download = `${project}.jsonl`;
  link.click();
  setTimeout(() => {
    URL.revokeObjectURL(link.href);
  }, 60_000);
  return { state: "ready", value: null };
}

function refusal(message: string): Failure {
  return { state: "error", status: 400, message };
}

export async function sendImport(
  project: string,
  file: File,
): Promise<Answer<Reply<"importProject">>> {
  const total = { added: 0, skipped: 0, more: true };
  const text = await file.text();
  if (!text.slice(0, 100).includes('"kernelpace_export"'))
    return refusal(`${file.name} is no export of a project; if it is compressed, unpack it`);
  for (const line of text.split("\n").filter((each) => each.trim())) {
    const path = `/projects/${project}/import`;
    const answer = await call<Reply<"importProject">>("POST", path, new Blob([line]));
    if (answer.state === "error") return answer;
    total.added += answer.value.added;
    total.skipped += answer.value.skipped;
    total.more = answer.value.more;
  }
  return total.more
    ? refusal(`${file.name} is cut short; what it has was imported, and a whole copy adds the rest`)
    : { state: "ready", value: total };
}
