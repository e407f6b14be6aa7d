// The panel's state lives outside React: Steam unmounts the panel while a dropdown is open, and there can be two of it.
import { useSyncExternalStore } from "react";
import {
  backend,
  type Folder,
  type PastSession,
  type Problem,
  type Release,
  type Settings,
  type Status,
} from "./backend";

/** A part of the panel, which runs one action at a time and shows its own problem. */
export type Part = "status" | "session" | "input" | "settings" | "update";

interface Model {
  status?: Status;
  settings?: Settings;
  release?: Release;
  sessions: PastSession[];
  folders: Folder[];
  resume: string; // the chosen past session, or "" for a new one
  busy: Partial<Record<Part, boolean>>;
  problems: Partial<Record<Part, Problem>>;
  sidebarWorks: boolean;
  menuVisible: boolean;
}

export let model: Model = {
  sessions: [],
  folders: [],
  resume: "",
  busy: {},
  problems: {},
  sidebarWorks: false,
  menuVisible: false,
};

const listeners = new Set<() => void>();

function subscribe(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

export const useModel = (): Model => useSyncExternalStore(subscribe, () => model);

export function change(changes: Partial<Model>): void {
  model = { ...model, ...changes };
  for (const listener of listeners) listener();
}

export const report = (part: Part, problem?: Problem): void =>
  change({ problems: { ...model.problems, [part]: problem } });

/** A press while the part is busy does nothing. Its buttons stay enabled, because a disabled one loses the focus. */
export async function act(part: Part, action: () => Promise<unknown>): Promise<void> {
  if (model.busy[part]) return;
  change({ busy: { ...model.busy, [part]: true } });
  report(part);
  await action().catch((problem: Problem) => report(part, problem));
  change({ busy: { ...model.busy, [part]: false } });
}

let saving: Promise<void> = Promise.resolve();

/** Shows changes at once, and stores them in order. With none, it reads the settings. */
export function save(changes: Partial<Settings> = {}, store = () => backend.settings(changes)): Promise<void> {
  if (model.settings) change({ settings: { ...model.settings, ...changes } });
  const turn = saving.then(() =>
    act("settings", async () => {
      const settings = await store();
      if (saving === turn) change({ settings });
    }),
  );
  saving = turn;
  return turn;
}

async function loadChoices(): Promise<void> {
  const [sessions, folders] = await Promise.all([backend.sessions(), backend.folders()]);
  change({ sessions, folders, resume: sessions.some(({ id }) => id === model.resume) ? model.resume : "" });
}

let openPanels = 0;
let following = false;

/** Keeps the status fresh until the returned function is called. Nothing runs while no panel shows. */
export function followStatus(): () => void {
  openPanels++;
  if (!following) void follow();
  return () => {
    openPanels--;
  };
}

async function follow(): Promise<void> {
  following = true;
  for (let revision = ""; openPanels > 0; ) {
    try {
      const status = await backend.status(revision);
      if (status.revision !== model.status?.revision) {
        // There are other buttons now, which the last press has nothing to do with.
        change({ busy: { ...model.busy, session: false } });
        report("session");
      }
      report("status");
      change({ status });
      revision = status.revision;
      if (!status.active) await loadChoices();
    } catch (problem) {
      report("status", problem as Problem);
      revision = "";
      await new Promise((resolve) => setTimeout(resolve, 3000));
    }
  }
  following = false;
}
