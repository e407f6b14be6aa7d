// A tab of our own in the Quick Access menu. Decky has no API for that, so all use of its internals is here.
import type { ReactNode } from "react";
import { change, model } from "./store";

export interface Tab {
  key: number;
  title: ReactNode;
  tab: ReactNode; // its icon
  panel: ReactNode;
}

export interface TabsHook {
  render(tabs: Tab[], visible: boolean): unknown;
}

interface Internals {
  DeckyPluginLoader?: { tabsHook?: Partial<TabsHook> };
  __TABS_HOOK_INSTANCE?: Partial<TabsHook>;
}

const KEY = 0x4448414e;

/**
 * Decky adds all of its tabs again whenever their count surprises it, so ours is never among those that it sees.
 * Nothing here may throw: there is no error boundary between this and Steam. Returns what takes the tab away.
 */
export function addSidebarTab(tab: Omit<Tab, "key">): () => void {
  const internals = window as Internals;
  const hook = internals.DeckyPluginLoader?.tabsHook ?? internals.__TABS_HOOK_INSTANCE;
  const original = hook?.render;
  if (!hook || typeof original !== "function") return () => {};

  const ours: Tab = { ...tab, key: KEY };
  let loaded = true;
  let shownIn: Tab[] = [];
  const withdraw = (tabs: Tab[]) => {
    const at = tabs.indexOf(ours);
    if (at >= 0) tabs.splice(at, 1);
  };
  const safely = (step: () => void) => {
    try {
      step();
    } catch {
      queueMicrotask(() => change({ sidebarWorks: false }));
    }
  };
  const render = function (this: unknown, ...args: Parameters<TabsHook["render"]>) {
    const [tabs, visible] = args;
    safely(() => withdraw(tabs));
    const result = original.apply(this, args);
    safely(() => {
      if (!loaded || !model.sidebarWorks || !model.settings?.sidebar_tab) return;
      if (!tabs.every((other) => "key" in other && "panel" in other)) throw new TypeError("the tabs have changed");
      tabs.push(ours);
      shownIn = tabs;
      if (visible !== model.menuVisible) queueMicrotask(() => change({ menuVisible: visible }));
    });
    return result;
  };
  change({ sidebarWorks: Reflect.set(hook, "render", render) });

  return () => {
    loaded = false;
    safely(() => withdraw(shownIn));
    // If another plugin has wrapped ours, it stays, and only calls the original.
    if (hook.render === render) hook.render = original;
  };
}
