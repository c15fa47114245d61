import { SignIn } from "../components/SignIn";
import type { Route } from "../router";
import { ProjectsPage } from "./ProjectsPage";
import { ServerPage } from "./ServerPage";
import { SettingsPage } from "./SettingsPage";
import { TokensPage } from "./TokensPage";

/** Only a page of ours, or a link could lead through the sign-in to any site. */
function nextPage(): string {
  const next = new URLSearchParams(location.search).get("next") ?? "";
  return /^\/\w[!-~]*$/.test(next) ? next : "/";
}

export const settingsRoutes: Route[] = [
  { path: /^\/(?:projects)?$/, page: () => <ProjectsPage /> },
  { path: /^\/session$/, page: () => <SignIn next={nextPage()} /> },
  { path: /^\/server$/, page: () => <ServerPage /> },
  { path: /^\/tokens$/, page: () => <TokensPage /> },
  {
    path: /^\/projects\/([^/]+)\/(?:settings|deliveries)$/,
    page: (name) => <SettingsPage name={name} />,
  },
];
