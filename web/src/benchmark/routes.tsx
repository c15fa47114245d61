import type { Route } from "../router";

export const benchmarkRoutes: Route[] = [];
