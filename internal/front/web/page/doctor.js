// Doctor's findings.

import { button, count, fill, h, message, onChange, pill, problem, prose, waiting, when } from "./dom.js";
import { asFault, get, latestOnly } from "./server.js";
import { about, deck, endedJobs } from "./state.js";

/** @typedef {{area: string, level: "ok" | "note" | "warning" | "problem", summary: string, evidence: string[] | null, remedy?: string}} Finding */

const areas = { link: "The link", capabilities: "What deckhand can do there", steam: "Steam" };
const tones = { ok: "pass", note: "", warning: "warning", problem: "fail" };

/** @param {Finding} finding */
function row({ level, summary, evidence, remedy }) {
  const details = (evidence ?? []).map((line) => h("p", "evidence", line));
  const text = h("div", "", message("p", summary), ...details, remedy && h("p", "muted", ...prose(remedy)));
  return h("li", "", pill(level === "ok" ? "OK" : level, tones[level]), text);
}

/** @param {AbortSignal} signal @returns {View} */
export function doctorView(signal) {
  const title = h("h2");
  const body = h("div", "stack");
  const again = button("check", "Check again", check);
  const fresh = latestOnly(signal);

  function showWaiting() {
    again.ariaDisabled = "true";
    fill(title, "Doctor");
    fill(body, waiting("Checking the link, the Deck and Steam. Nothing is changed."));
  }

  async function check() {
    const current = fresh();
    showWaiting();
    try {
      /** @type {{problems: number, warnings: number, findings: Finding[]}} */
      const { problems, warnings, findings } = await get("doctor", about(undefined), current);
      const sections = Object.entries(areas).map(([area, heading]) => {
        const found = findings.filter((finding) => finding.area === area);
        return found.length > 0 && h("section", "", h("h3", "", heading), h("ul", "card list", ...found.map(row)));
      });
      fill(title, problems + warnings ? `${count(problems, "problem")}, ${count(warnings, "warning")}` : "Nothing is wrong");
      fill(body, ...sections, h("p", "muted small", `Checked ${when(new Date().toISOString())}`));
    } catch (fault) {
      if (current.aborted) return;
      fill(body, problem(asFault(fault)));
    }
    again.ariaDisabled = "false";
  }

  const checkAfter = onChange((/** @type {unknown[]} */ _changes) => check());
  function update() {
    const status = deck()?.status;
    if (status === null) return; // the Deck's first answer would start the check over
    checkAfter([status?.login, status?.problem?.code, status?.mode, status?.steam, endedJobs().at(-1)?.id]);
  }

  showWaiting();
  return { element: h("div", "stack", h("div", "row spread", title, again), body), update };
}
