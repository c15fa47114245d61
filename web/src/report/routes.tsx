import type { Route } from "../router";
import { ReportPage } from "./ReportPage";

export const reportRoutes: Route[] = [
  {
    path: /^\/projects\/([^/]+)\/(?:pulls\/\d+|compare)$/,
    page: (project) => <ReportPage path={location.pathname + location.search} project={project} />,
  },
];
