import type { Route } from "../router";
import { Trends } from "./Trends";

export const benchmarkRoutes: Route[] = [
  { path: /^\/projects\/([^/]+)\/trends$/, page: (project) => <Trends project={project} /> },
];
