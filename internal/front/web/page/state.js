// The server's state, and where the user is. The second lives in the address, so that a reload or Back keeps it.

import { ask, problem } from "./dom.js";
import { asFault, encode, post } from "./server.js";

export const state = {
  /** @type {ServerState} */
  server: { decks: [], default: "", games: [], warnings: [], problem: null, jobs: [] },
};

/** @returns {Query} */
export const place = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

/** The address of another place, with the same Deck and game unless it names others. @param {Query} to */
export const href = (to) => `#${encode({ view: place().view, deck: place().deck, game: place().game, ...to })}`;

/** @param {Query} to */
export function go(to) {
  location.hash = href(to);
}

/** @returns {Deck | undefined} */
export function deck() {
  const named = (/** @type {string | undefined} */ name) => state.server.decks.find((each) => each.name === name);
  return named(place().deck) ?? named(state.server.default);
}

/** The projects' games, then those that are only on the Deck. @returns {Game[]} */
export function games() {
  const listed = state.server.games;
  const others = (deck()?.status?.on_deck ?? []).filter((id) => !listed.some((game) => game.id === id));
  return [...listed, ...others.map((id) => ({ id, name: id, engine: "", builds: false, has_art: false, unlisted: true }))];
}

/** @returns {Game | undefined} */
export const game = () => games().find((each) => each.id === place().game) ?? games()[0];

/** What the buttons of a game depend on. @param {Game | undefined} of */
export function standing(of) {
  const status = deck()?.status;
  const job = state.server.jobs.find((each) => each.result.deck === deck()?.name && !each.ended);
  return {
    reachable: status?.login ?? false,
    sent: status?.on_deck?.includes(of?.id ?? "") ?? false,
    running: status?.running?.includes(of?.id ?? "") ?? false,
    busy: job !== undefined,
    doing: job && job.result.game === of?.id ? job.result.action : "",
  };
}

/** The Deck's jobs that have ended, the oldest first. */
export const endedJobs = () => state.server.jobs.filter((job) => job.ended && job.result.deck === deck()?.name);

/** The last such job of the game to have ended. @param {Game | undefined} of @param {...string} actions */
export const lastEnded = (of, ...actions) =>
  endedJobs().findLast(({ result }) => result.game === of?.id && actions.includes(result.action));

/** Changes whenever a run of the game is saved, also by a command. @param {Game | undefined} of */
export const lastMeasured = (of) => deck()?.measured[of?.id ?? ""];

/** Changes whenever a flow of the game is edited or played, also by a command. @param {Game} of */
export const lastPlayed = (of) => deck()?.played[of.id];

/** The Deck and a game, as every request names them. @param {Game | undefined} of */
export const about = (of) => ({ deck: deck()?.name, game: of?.id });

/**
 * Posts, and tells the user if that is refused.
 * @param {string} path
 * @param {Query} query
 * @param {object} [body]
 */
export async function act(path, query, body) {
  try {
    return await post(path, query, body);
  } catch (fault) {
    await ask("That did not work", { accept: "OK", cancel: false }, problem(asFault(fault)));
  }
}

/**
 * Starts a job. Take its target before a dialog opens: the browser's Back can change the Deck behind one.
 * @param {string} action
 * @param {Query} target as `about` gives it
 * @param {object} [request]
 * @param {string} [title] what to call it after, if not the game
 */
export const start = (action, target, request, title) => act(`jobs/${action}`, { ...target, title }, request);
