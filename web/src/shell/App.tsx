import "./shell.css";
import { Fragment, type JSX } from "preact";
import { useErrorBoundary, useLayoutEffect, useRef } from "preact/hooks";
import { API, useApi } from "../api";
import { benchmarkRoutes } from "../benchmark/routes";
import { Await, Problem } from "../components/Await";
import { Empty } from "../components/Empty";
import { SignIn } from "../components/SignIn";
import { jobRoutes } from "../jobs/routes";
import { projectRoutes } from "../project/routes";
import { reportRoutes } from "../report/routes";
import { useQuery } from "../router";
import { SessionContext, useSession } from "../session";
import { settingsRoutes } from "../settings/routes";
import type { Reply } from "../types";
import { Header } from "./Header";

/** A page has the address of its API route, without the prefix. The first that fits wins. */
const ROUTES = [
  ...settingsRoutes,
  ...projectRoutes,
  ...benchmarkRoutes,
  ...reportRoutes,
  ...jobRoutes,
];

function Page({ path, hidden }: { path: string; hidden: string | undefined }): JSX.Element {
  const { token } = useSession();
  const [fault] = useErrorBoundary() as [unknown, unknown];
  useQuery();
  if (fault instanceof Error) return <Problem message={`this page broke: ${fault.message}`} />;
  if (hidden !== undefined && token === null) return <SignIn />;
  if (hidden !== undefined)
    return <Empty title="No such project">Your token sees no project named {hidden}.</Empty>;
  for (const route of ROUTES) {
    const found = route.path.exec(path);
    if (found) return route.page(...found.slice(1));
  }
  return (
    <Empty title="This has no page">
      Its data is at <a href={API + path + location.search}>{API + path}</a>.
    </Empty>
  );
}

export function App(): JSX.Element {
  useQuery();
  const path = location.pathname;
  const who = useApi<Reply<"getSession">>("/session");
  const listed = useApi<Reply<"listProjects">>("/projects?limit=1000");
  const projects = listed.state === "ready" ? listed.value.projects : [];
  const { token, url } = who.state === "ready" ? who.value : { token: null, url: "" };
  const reload = (): void => {
    who.reload();
    listed.reload();
  };
  const named = /^\/projects\/([^/]+)/.exec(path)?.[1];
  const project = projects.find(({ name }) => name.toLowerCase() === named?.toLowerCase());

  // A link does not reload, so someone at the keyboard must be taken to the new page.
  const main = useRef<HTMLElement>(null);
  const firstPath = useRef(path);
  useLayoutEffect(() => {
    if (path !== firstPath.current) main.current?.focus({ preventScroll: true });
    firstPath.current = "";
  }, [path]);

  return (
    <SessionContext.Provider value={{ token, url, projects, reload }}>
      <a class="skip" href="#main">
        Skip to the content
      </a>
      <Header path={path} project={project} known={who.state === "ready"} />
      <main id="main" tabIndex={-1} ref={main}>
        <Await loaded={who}>
          {() => (
            <Await loaded={listed}>
              {() => (
                <Fragment key={path}>
                  <Page path={path} hidden={project ? undefined : named} />
                </Fragment>
              )}
            </Await>
          )}
        </Await>
      </main>
    </SessionContext.Provider>
  );
}
