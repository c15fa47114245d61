import type { JSX } from "preact";
import { FORGES, repositoryPage } from "../forges";
import { shortCommit } from "../format";
import { useProject } from "../session";

type Props = { project: string } & ({ pull: number } | { commit: string });

/** Leads to a pull request or a commit on its forge, where that address is known. */
export function ForgeLink(props: Props): JSX.Element | null {
  const owner = useProject(props.project);
  const page = owner && repositoryPage(owner);
  if (!page) return null;
  const forge = FORGES[owner.forge.kind];
  const [path, name] =
    "pull" in props
      ? [`${forge.pulls}/${props.pull}`, `#${props.pull}`]
      : [`${forge.commit}/${encodeURIComponent(props.commit)}`, shortCommit(props.commit)];
  return (
    <>
      ·{" "}
      <a href={`${page}/${path}`} rel="noreferrer" aria-label={`${name} on ${forge.title}`}>
        {forge.title} ↗
      </a>
    </>
  );
}
