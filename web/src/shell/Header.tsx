import type { JSX } from "preact";
import { call } from "../api";
import { Action } from "../components/Action";
import { address } from "../router";
import { useIsAdmin, useSession, useViewer } from "../session";
import type { Project } from "../types";
import { toggleTheme, useTheme } from "./theme";

interface Tab {
  title: string;
  href: string;
  /** The paths under which it is the current one. */
  current: RegExp;
}

function projectTabs(name: string, isAdmin: boolean): Tab[] {
  const tab = (title: string, rest: string, pages: string): Tab => ({
    title,
    href: `/projects/${name}${rest}`,
    current: new RegExp(`^/projects/[^/]+(${pages})$`),
  });
  return [
    tab("Overview", "", "|/pulls.*|/trends"),
    tab("Benchmarks", "/benchmarks", "/change-points|/benchmarks|/history|/plot"),
    tab("Compare", "/compare", "/compare"),
    tab("Jobs", "/jobs", "/jobs.*"),
    ...(isAdmin ? [tab("Settings", "/settings", "/settings|/deliveries")] : []),
  ];
}

function serverTabs(signedIn: boolean, hasToken: boolean, isAdmin: boolean): Tab[] {
  const tab = (title: string, href: string): Tab => ({
    title,
    href,
    current: new RegExp(`^${href}`),
  });
  return [
    { title: "Projects", href: "/", current: /^\/(projects)?$/ },
    ...(signedIn ? [tab("Queue", "/jobs")] : []),
    ...(hasToken ? [tab("Runners", "/runners")] : []),
    ...(isAdmin ? [tab("Tokens", "/tokens"), tab("Server", "/server")] : []),
  ];
}

function Account({ path }: { path: string }): JSX.Element {
  const viewer = useViewer();
  if (viewer === null) {
    const next = path === "/session" ? null : path + location.search;
    return (
      <a class="button" href={address("/session", { next })}>
        Sign in
      </a>
    );
  }
  const signOut = async (): ReturnType<typeof call> => {
    const answer = await call("DELETE", "/session");
    return answer.state === "error"
      ? { ...answer, message: `you are still signed in: ${answer.message}` }
      : answer;
  };
  const leave = (): void => {
    location.assign("/"); // A reload, so that nothing private stays in memory.
  };
  return (
    <>
      <span class="quiet who">{viewer}</span>
      <Action run={signOut} onDone={leave}>
        Sign out
      </Action>
    </>
  );
}

interface Props {
  path: string;
  project: Project | undefined;
  /** Whether we know yet who has signed in. */
  known: boolean;
}

export function Header({ path, project, known }: Props): JSX.Element {
  const { token } = useSession();
  const signedIn = useViewer() !== null;
  const isAdmin = useIsAdmin(project?.name);
  const other = useTheme() === "dark" ? "light" : "dark";
  const tabs = project
    ? projectTabs(project.name, isAdmin)
    : serverTabs(signedIn, token !== null, isAdmin);
  return (
    <header class="top">
      <div class="bar">
        <a href="/" class="brand">
          <img src="/assets/icon.svg" alt="" width="24" height="24" />
          <span>kernelpace</span>
        </a>
        {project && (
          <a class="crumb" href={`/projects/${project.name}`}>
            {project.name}
          </a>
        )}
        <span class="spacer" />
        <button
          class="plain theme"
          onClick={toggleTheme}
          aria-label={`Use the ${other} theme`}
          title={`Use the ${other} theme`}
        >
          <svg viewBox="0 0 16 16" width="16" height="16" aria-hidden="true">
            <circle cx="8" cy="8" r="6.5" fill="none" stroke="currentColor" stroke-width="1.5" />
            <path d="M8 1.5a6.5 6.5 0 0 1 0 13z" fill="currentColor" />
          </svg>
        </button>
        {known && <Account path={path} />}
      </div>
      <nav aria-label={project ? "Project" : "Server"}>
        {tabs.map(({ title, href, current }) => (
          <a key={href} href={href} aria-current={current.test(path) ? "page" : undefined}>
            {title}
          </a>
        ))}
      </nav>
    </header>
  );
}
