import type { JSX } from "preact";
import { shortCommit } from "../format";
import type { Report } from "../types";

/** A commit that has results leads to its own comparison with the same base. */
export function Commits({
  report,
  project,
}: {
  report: Report;
  project: string;
}): JSX.Element | null {
  if (report.commits.length === 0) return null;
  const compare = `/projects/${project}/compare?base=${report.base?.commit ?? ""}&head=`;
  return (
    <>
      <h2>Commits</h2>
      <ul class="list commits">
        {report.commits.map(({ commit, subject, author, measured }) => (
          <li key={commit}>
            <code>
              {measured ? (
                <a href={compare + commit}>{shortCommit(commit)}</a>
              ) : (
                shortCommit(commit)
              )}
            </code>
            <span>{subject}</span>
            <span class="quiet">{author}</span>
          </li>
        ))}
      </ul>
    </>
  );
}
