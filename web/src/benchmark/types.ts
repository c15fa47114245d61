// Short names for the replies about benchmarks over time.
import type { Reply, Schemas } from "../types";

export type Benchmark = Schemas["Benchmark"];
export type ChangePoint = Schemas["ChangePoint"];
export type Difference = Schemas["Differences"][number];
export type Listing = Reply<"listBenchmarks">;
export type TrendsReply = Reply<"getTrends">;
export type History = Reply<"getHistory">;
export type Point = History["points"][number];
export type Moment = Pick<Point, "commit" | "subject" | "time">;
export type Source = Reply<"listHistorySources">["sources"][number];
