import type { Route } from "../router";
import { JobPage } from "./JobPage";
import { JobsPage } from "./JobsPage";
import { RunnersPage } from "./RunnersPage";

export const jobRoutes: Route[] = [
  {
    path: /^(?:\/projects\/([^/]+))?\/(?:jobs|queue)$/,
    page: (project) => <JobsPage project={project} />,
  },
  { path: /^\/runners$/, page: () => <RunnersPage /> },
  {
    path: /^(?:\/projects\/[^/]+)?\/jobs\/(\d+)(\/report|\/log)?$/,
    page: (id, part) => <JobPage id={Number(id)} logOnly={part === "/log"} />,
  },
];
