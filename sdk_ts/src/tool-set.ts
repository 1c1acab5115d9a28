/** A catalog with a loading strategy: the tools to start with, and a search for the rest. */

import type { Maybe } from "./arguments.js";
import * as check from "./arguments.js";
import { InvalidArgumentError } from "./errors.js";
import type { Sender } from "./sender.js";
import {
  Catalog,
  SEARCH_OPTIONS,
  type SearchOptions,
  searchCall,
  type Tool,
  type ToolSearch,
} from "./tool-search.js";

const STRATEGIES = ["all", "deferred"] as const;
const INITIAL_TOOL_COUNT = 8;

type Strategy = (typeof STRATEGIES)[number];

export interface ToolSetOptions<T extends Tool = Tool> {
  catalog: readonly T[];
  /** Defaults to `all`. */
  strategy?: Maybe<Strategy>;
  /** How many tools to load besides the `alwaysLoad` ones. Defaults to 8. */
  initialToolCount?: Maybe<number>;
  maxLoadedTools?: Maybe<number>;
}

/** Made by `Cave.tools`. `initial` holds the tools to offer the model at first. */
export class ToolSet<T extends Tool = Tool> {
  readonly strategy: Strategy;
  readonly initial: T[];
  readonly #sender: Sender;
  readonly #catalog: Catalog<T>;
  readonly #cap: number | null;

  constructor(sender: Sender, options: ToolSetOptions<T>) {
    const given = check.keywords(options, ["catalog", "strategy", "initialToolCount", "maxLoadedTools"]);
    this.#sender = sender;
    this.#catalog = new Catalog(given.catalog);
    this.#cap = check.optional(check.positiveCount, given.maxLoadedTools, "maxLoadedTools");
    const count = check.count(given.initialToolCount ?? INITIAL_TOOL_COUNT, "initialToolCount");
    this.strategy = check.choice(given.strategy ?? "all", "strategy", STRATEGIES);
    const tools = [...this.#catalog.tools.values()];
    this.initial = this.strategy === "deferred" ? firstLoaded(tools, count, this.#cap) : tools;
  }

  /** Search the whole catalog. `maxTools` defaults to `maxLoadedTools`. */
  async search(query: string, options?: SearchOptions): Promise<ToolSearch<T>> {
    const given = check.keywords(options, SEARCH_OPTIONS);
    const call = searchCall(this.#catalog, query, { ...given, maxTools: given.maxTools ?? this.#cap });
    return this.#sender.send(call, given);
  }
}

function firstLoaded<T extends Tool>(tools: T[], count: number, cap: number | null): T[] {
  const always = tools.filter((tool) => tool.alwaysLoad);
  const others = tools.filter((tool) => !tool.alwaysLoad);
  if (cap !== null && cap < always.length) {
    throw new InvalidArgumentError(
      `maxLoadedTools must be at least ${always.length}, the number of alwaysLoad tools, not ${cap}.`,
    );
  }
  return [...always, ...others.slice(0, cap === null ? count : Math.min(count, cap - always.length))];
}
