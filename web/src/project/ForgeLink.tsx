import type { JSX } from "preact";
import { useSession } from "../session";
import type { Project } from "../types";

const FORGES: Partial<Record<string, { title: string; site?: string; pulls: string }>> = {
  github: { title: "GitHub", site: "https://github.com", pulls: "pull" },
  gitlab: { title: "GitLab", site: "https://gitlab.com", pulls: "-/merge_requests" },
  gitea: { title: "Gitea", pulls: "pulls" },
};

/** The repository's page, from the forge's settings, else from where it is cloned. */
function repositoryPage({ forge, repository }: Project): string | undefined {
  const site =
    forge.api_url
      ?.replace(/(\/api\/v\d)?\/*$/, "")
      .replace(/\/\/api\.(github\.com|[\w-]+\.ghe\.com)$/, "//$1") ?? FORGES[forge.kind]?.site;
  if (site !== undefined && forge.repo?.includes("/")) return `${site}/${forge.repo}`;
  const [, scheme, host, path] =
    /^(https?:\/\/)(?:[^/]*@)?([^/]+)\/(.+?)(?:\.git)?\/?$/.exec(repository ?? "") ??
    /^()git@([^:/]+):(.+?)(?:\.git)?$/.exec(repository ?? "") ??
    [];
  return host && `${scheme === "http://" ? scheme : "https://"}${host}/${path ?? ""}`;
}

/** Leads to a pull request on its forge, where that address is known. */
export function ForgeLink({
  project,
  pull,
}: {
  project: string;
  pull: number;
}): JSX.Element | null {
  const owner = useSession().projects.find(
    ({ name }) => name.toLowerCase() === project.toLowerCase(),
  );
  const forge = owner && FORGES[owner.forge.kind];
  const page = owner && repositoryPage(owner);
  if (!forge || !page) return null;
  return (
    <>
      ·{" "}
      <a
        href={`${page}/${forge.pulls}/${pull}`}
        rel="noreferrer"
        aria-label={`#${pull} on ${forge.title}`}
      >
        {forge.title} ↗
      </a>
    </>
  );
}
