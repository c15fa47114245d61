// Short names for the API's types, which `npm run types` generates from schema/openapi.json.
// The bundle is built without the generated file, so import only types from it.
import type { components, operations } from "../generated/openapi";

export type Schemas = components["schemas"];

type Json<R> = R extends { content: { "application/json": infer Body } } ? Body : never;
type Successes<R> = R[Exclude<keyof R, "default">];

/** What an operation answers when it succeeds, by its `operationId`. */
export type Reply<Id extends keyof operations> = Json<Successes<operations[Id]["responses"]>>;

export type Project = Schemas["Project"];
export type Token = Schemas["Token"];
export type Job = Schemas["Job"];
export type Outcome = Schemas["Outcome"];
/** A row's status, but with the unaffected apart from the other untouched. */
export type Status = keyof Schemas["Counts"];

export const STATUSES = [
  "failed",
  "regression",
  "improvement",
  "inconclusive",
  "new",
  "removed",
  "skipped",
  "untouched",
  "ignored",
  "unaffected",
] as const satisfies Status[];
