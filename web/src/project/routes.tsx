import type { Route } from "../router";
import { ProjectPage } from "./ProjectPage";

export const projectRoutes: Route[] = [
  { path: /^\/projects\/([^/]+)(?:\/jobs)?$/, page: (name) => <ProjectPage name={name} /> },
];
