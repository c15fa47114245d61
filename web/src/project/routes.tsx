import type { Route } from "../router";
import { ComparePage } from "./ComparePage";
import { ProjectPage } from "./ProjectPage";

export const projectRoutes: Route[] = [
  {
    path: /^\/projects\/([^/]+)(?:\/pulls|\/verdicts)?$/,
    page: (name) => <ProjectPage name={name} />,
  },
  {
    path: /^\/projects\/([^/]+)\/(?:compare|evidence|refs)$/,
    page: (name) => <ComparePage project={name} />,
  },
];
