// Who has signed in, and the projects that they may see. The shell loads both before any page.
import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { Project, Schemas } from "./types";

export interface Session extends Pick<Schemas["Session"], "token" | "url"> {
  projects: Project[];
  /** Call it after anything above has changed. */
  reload: () => void;
}

export const SessionContext = createContext<Session>({
  token: null,
  url: "",
  projects: [],
  reload: () => undefined,
});

export function useSession(): Session {
  return useContext(SessionContext);
}

/** Whether they administer that project; without one, the whole server. */
export function useIsAdmin(project?: string): boolean {
  const { token } = useSession();
  return (
    token?.role === "admin" &&
    (token.project === null || token.project.toLowerCase() === project?.toLowerCase())
  );
}
