import type { JSX } from "preact";
import { hasToken, useApi } from "../api";
import { Await } from "../components/Await";
import { SignIn } from "../components/SignIn";
import type { Project } from "../types";

export function ProjectsPage(): JSX.Element {
  const loaded = useApi<{ projects: Project[] }>("/projects?limit=1000");
  return (
    <Await loaded={loaded}>
      {({ projects }) => (
        <>
          <h1>Projects</h1>
          <ul class="list">
            {projects.map((project) => (
              <li key={project.name}>
                <a href={`/projects/${project.name}`}>{project.name}</a>
                <span class="quiet">{project.repository}</span>
              </li>
            ))}
          </ul>
          {projects.length === 0 && (
            <p class="quiet">
              None to show. Add one with <code>kernelpace project add REPOSITORY</code>.
            </p>
          )}
          {!hasToken() && <SignIn />}
        </>
      )}
    </Await>
  );
}
