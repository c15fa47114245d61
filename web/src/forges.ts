// What the pages know of each forge, and what a repository's address says of its own.
import type { Project } from "./types";

export type ForgeKind = Project["forge"]["kind"];

interface Forge {
  title: string;
  /** Its public one. */
  site?: string;
  hosts: RegExp;
  api: string;
  pulls: string;
  commit: string;
  events: string;
}

export const FORGES: Record<ForgeKind, Forge> = {
  github: {
    title: "GitHub",
    site: "https://github.com",
    hosts: /github|\.ghe\.com/,
    api: "api/v3",
    pulls: "pull",
    commit: "commit",
    events: "Pull requests, Pushes, Issue comments and Merge groups",
  },
  gitlab: {
    title: "GitLab",
    site: "https://gitlab.com",
    hosts: /gitlab/,
    api: "api/v4",
    pulls: "-/merge_requests",
    commit: "-/commit",
    events: "Push events, Tag push events, Comments, Merge request events and Pipeline events",
  },
  gitea: {
    title: "Gitea",
    hosts: /gitea|forgejo|codeberg/,
    api: "api/v1",
    pulls: "pulls",
    commit: "commit",
    events: "all events",
  },
};

export const FORGE_CHOICES = { github: "GitHub", gitlab: "GitLab", gitea: "Gitea or Forgejo" };

/** The site and the path of a repository that is cloned from there; null for a folder. */
export function placeOf(repository: string): { site: string; repo: string } | null {
  const [, scheme, host, repo = ""] =
    /^(https?:\/\/)(?:[^/]*@)?([^/]+)\/(.+?)(?:\.git)?\/?$/.exec(repository) ??
    /^(ssh:\/\/)(?:[^/]*@)?([^/:]+)(?::\d+)?\/(.+?)(?:\.git)?\/?$/.exec(repository) ??
    /^()git@([^:/]+):(.+?)(?:\.git)?$/.exec(repository) ??
    [];
  return host ? { site: `${scheme === "http://" ? scheme : "https://"}${host}`, repo } : null;
}

export function kindOf(site: string): ForgeKind | undefined {
  return (Object.keys(FORGES) as ForgeKind[]).find((kind) => FORGES[kind].hosts.test(site));
}

export function apiUrlOf(kind: ForgeKind, site: string): string {
  const hasOwnHost = kind === "github" && /(\/\/github|\.ghe)\.com$/.test(site);
  return hasOwnHost ? site.replace("//", "//api.") : `${site}/${FORGES[kind].api}`;
}

/** The repository's page, from the forge's settings, else from where it is cloned. */
export function repositoryPage({ forge, repository }: Project): string | undefined {
  const site =
    forge.api_url
      ?.replace(/(\/api\/v\d)?\/*$/, "")
      .replace(/\/\/api\.(github\.com|[\w-]+\.ghe\.com)$/, "//$1") ?? FORGES[forge.kind].site;
  if (site !== undefined && forge.repo?.includes("/")) return `${site}/${forge.repo}`;
  const place = placeOf(repository ?? "");
  return place ? `${place.site}/${place.repo}` : undefined;
}
