import type { Route } from "../router";
import { JobPage } from "./JobPage";

export const jobRoutes: Route[] = [
  {
    path: /^(?:\/projects\/[^/]+)?\/jobs\/(\d+)(\/report|\/log)?$/,
    page: (id, part) => <JobPage id={Number(id)} logOnly={part === "/log"} />,
  },
];
