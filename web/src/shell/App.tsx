import "./shell.css";
import { Fragment, type JSX } from "preact";
import { useEffect, useErrorBoundary, useLayoutEffect, useRef } from "preact/hooks";
import { type Loaded, SIGNED_OUT, useApi } from "../api";
import { benchmarkRoutes } from "../benchmark/routes";
import { Await, Problem } from "../components/Await";
import { Empty } from "../components/Empty";
import { SignIn } from "../components/SignIn";
import { jobRoutes } from "../jobs/routes";
import { projectRoutes } from "../project/routes";
import { reportRoutes } from "../report/routes";
import { useQuery } from "../router";
import { SessionContext, SIGNED_OUT_SESSION, useViewer } from "../session";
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
  const viewer = useViewer();
  const [fault] = useErrorBoundary() as [unknown, unknown];
  useQuery();
  if (fault instanceof Error) return <Problem message={`this page broke: ${fault.message}`} />;
  if (hidden !== undefined && viewer === null) return <SignIn />;
  if (hidden !== undefined)
    return (
      <Empty title="No such project">There is no project named {hidden} that you may read.</Empty>
    );
  for (const route of ROUTES) {
    const found = route.path.exec(path);
    if (found) return route.page(...found.slice(1));
  }
  return (
    <Empty title="There is no such page">
      <p>Check the address for a typing mistake.</p>
      <a class="button" href="/">
        All projects
      </a>
    </Empty>
  );
}

/** Once it has come, it outlasts a failure to load it again, and so does a half-filled form. */
function useLasting<T>(path: string): Loaded<T> & { reload: () => void } {
  const loaded = useApi<T>(path);
  const kept = useRef(loaded);
  if (loaded.state === "ready" || kept.current.state !== "ready") kept.current = loaded;
  return kept.current;
}

export function App(): JSX.Element {
  useQuery();
  const path = location.pathname;
  const who = useLasting<Reply<"getSession">>("/session");
  const listed = useLasting<Reply<"listProjects">>("/projects?limit=1000");
  const projects = listed.state === "ready" ? listed.value.projects : [];
  const session = who.state === "ready" ? who.value : SIGNED_OUT_SESSION;
  const reload = (): void => {
    who.reload();
    listed.reload();
  };

  // A session can end, and settings can change, while a tab is open.
  useEffect(() => {
    const events = [SIGNED_OUT, "focus"];
    for (const name of events) addEventListener(name, reload);
    return () => {
      for (const name of events) removeEventListener(name, reload);
      reload();
    };
  }, [path]);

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
    <SessionContext.Provider value={{ ...session, projects, reload }}>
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
