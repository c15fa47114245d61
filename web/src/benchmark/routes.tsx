import { Heading } from "../components/Heading";
import type { Route } from "../router";
import { BenchmarksPage } from "./BenchmarksPage";
import { ChangePoints } from "./ChangePoints";
import { HistoryPage } from "./HistoryPage";
import { PlotPage } from "./PlotPage";
import { Range } from "./Range";
import { Trends } from "./Trends";

export const benchmarkRoutes: Route[] = [
  { path: /^\/projects\/([^/]+)\/benchmarks$/, page: (name) => <BenchmarksPage project={name} /> },
  { path: /^\/projects\/([^/]+)\/history$/, page: (name) => <HistoryPage project={name} /> },
  { path: /^\/projects\/([^/]+)\/plot$/, page: (name) => <PlotPage project={name} /> },
  {
    path: /^\/projects\/([^/]+)\/trends$/,
    page: (name) => (
      <div class="stack">
        <Heading title="Trends" />
        <Trends project={name} />
      </div>
    ),
  },
  {
    path: /^\/projects\/([^/]+)\/change-points$/,
    page: (name) => (
      <div class="stack">
        <Heading
          title="Change points"
          below="Where a benchmark moved to a new level, and stayed."
        />
        <Range project={name} />
        <ChangePoints project={name} />
      </div>
    ),
  },
];
