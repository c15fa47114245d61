// Who has signed in, and the projects that they may see. The shell loads both before any page.
import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { Project, Schemas } from "./types";

export interface Session extends Omit<Schemas["Session"], "version"> {
  projects: Project[];
  /** Call it after anything above has changed. */
  reload: () => void;
}

export const SIGNED_OUT_SESSION: Session = {
  token: null,
  person: null,
  forges: [],
  url: "",
  projects: [],
  reload: () => undefined,
};

export const SessionContext = createContext(SIGNED_OUT_SESSION);

export function useSession(): Session {
  return useContext(SessionContext);
}

/** The name of the person or the token; null if nobody has signed in. */
export function useViewer(): string | null {
  const { person, token } = useSession();
  return person ?? token?.name ?? null;
}

export function useProject(name: string | undefined): Project | undefined {
  return useSession().projects.find((each) => each.name.toLowerCase() === name?.toLowerCase());
}

/** Whether they administer that project; without one, the whole server. */
export function useIsAdmin(project?: string): boolean {
  const { token } = useSession();
  const access = useProject(project)?.access;
  return project === undefined
    ? token?.role === "admin" && token.project === null
    : access === "admin";
}

/** Whether they may accept regressions, and approve or cancel jobs. */
export function useMayWrite(project: string): boolean {
  return (useProject(project)?.access ?? "read") !== "read";
}

/** Whether they may queue a job, and a runner would have something to fetch. */
export function useCanRun(project: string): boolean {
  const hasRepository = Boolean(useProject(project)?.repository);
  return useMayWrite(project) && hasRepository;
}
