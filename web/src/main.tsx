import { render, type JSX } from "preact";
import { hasToken, setToken } from "./api";
import { JobPage } from "./pages/JobPage";
import { ProjectPage } from "./pages/ProjectPage";
import { ProjectsPage } from "./pages/ProjectsPage";
import { ReportPage } from "./pages/ReportPage";

/** A page has the address of its API route, without the prefix. */
function pageAt(path: string, project: string | undefined, rest: string): JSX.Element {
  const job = /^\/jobs\/(\d+)(\/report|\/log)?$/.exec(rest);
  if (job?.[1] !== undefined) return <JobPage id={Number(job[1])} logOnly={job[2] === "/log"} />;
  if (path === "/" || path === "/projects") return <ProjectsPage />;
  if (project !== undefined && (rest === "" || rest === "/jobs"))
    return <ProjectPage name={project} />;
  if (project !== undefined && /^\/(pulls\/\d+|compare)$/.test(rest))
    return <ReportPage path={path + location.search} project={project} />;
  return (
    <p class="notice">
      This has no page. Its data is at <code>/api/v1{path}</code>.
    </p>
  );
}

function App(): JSX.Element {
  const path = location.pathname;
  const [, project, rest = path] = /^\/projects\/([^/]+)(.*)$/.exec(path) ?? [];
  return (
    <>
      <header>
        <nav aria-label="Breadcrumb">
          <a href="/" class="brand">
            <img src="/assets/icon.svg" alt="" width="22" height="22" />
            kernelpace
          </a>
          {project !== undefined && <a href={`/projects/${project}`}>{project}</a>}
        </nav>
        {hasToken() && (
          <button
            onClick={() => {
              setToken(null);
            }}
          >
            Sign out
          </button>
        )}
      </header>
      <main>{pageAt(path, project, rest)}</main>
    </>
  );
}

const root = document.getElementById("app");
if (root) render(<App />, root);
