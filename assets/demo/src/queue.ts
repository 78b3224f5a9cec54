import { Queue } from "./redis";

export interface JobOptions {
  attempts: number;
  backoffMs: number;
  lane: "default" | "bulk";
}

// Every job gets three attempts, a minute apart, before it is marked failed.
export const defaults: JobOptions = { attempts: 3, backoffMs: 60_000, lane: "default" };

// The bulk lane runs two jobs at a time, so that long work never starves email.
export const lanes = { default: 16, bulk: 2 };

export function enqueue(name: string, payload: object, options: Partial<JobOptions> = {}) {
  return Queue.get(options.lane ?? defaults.lane).add(name, payload, { ...defaults, ...options });
}
