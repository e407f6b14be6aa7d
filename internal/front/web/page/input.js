// Turns this computer's keyboard, mouse and gamepad into steps.

/** The keys whose names in a step differ from the browser's, beyond case and a prefix. @type {Record<string, string>} */
const keyNames = {
  ControlLeft: "ctrl",
  ControlRight: "rctrl",
  ShiftLeft: "shift",
  ShiftRight: "rshift",
  AltLeft: "alt",
  AltRight: "ralt",
  MetaLeft: "super",
  MetaRight: "rsuper",
  Backquote: "grave",
  Quote: "apostrophe",
  ContextMenu: "menu",
  IntlBackslash: "102nd",
  NumpadAdd: "kpplus",
  NumpadSubtract: "kpminus",
  NumpadDecimal: "kpdot",
  NumpadDivide: "kpslash",
  NumpadEqual: "kpequals",
};

const sameKeys =
  /^(Key.|Digit.|Arrow.+|F\d+|Numpad(\d|Enter|Multiply)|Bracket.+|Page.+|.+Lock|Escape|Minus|Equal|Backspace|Tab|Enter|Semicolon|Backslash|Comma|Period|Slash|Space|PrintScreen|Pause|Home|End|Insert|Delete)$/;

/** A key goes by its place, whatever this computer's layout. @param {string} code */
function keyName(code) {
  if (!sameKeys.test(code)) return keyNames[code];
  return code
    .replace(/^(Key|Digit|Arrow)/, "")
    .replace("Numpad", "kp")
    .toLowerCase();
}

const mouseButtons = ["left", "middle", "right"];
// In the order of the browser's standard gamepad. The triggers go as axes.
const padButtons = ["a", "b", "x", "y", "lb", "rb", "", "", "select", "start", "l3", "r3", "up", "down", "left", "right", "guide"];
const DEAD_ZONE = 0.08;
const PAD_POLL_MS = 8;
const NOTCH = 100; // pixels

/**
 * Forwards all input until the signal. Shift+Esc calls `leave` instead.
 * @param {HTMLCanvasElement} canvas
 * @param {() => number[]} screen the Deck's, in pixels
 * @param {(step: string) => void} send
 * @param {() => void} leave
 * @param {AbortSignal} signal
 */
export function forward(canvas, screen, send, leave, signal) {
  /** @type {Set<string>} */
  const down = new Set();
  /** @param {string} device @param {string | undefined} name @param {boolean} pressed */
  function set(device, name, pressed) {
    const control = `${device} ${name}`;
    if (!name || down.has(control) === pressed) return;
    if (pressed) down.add(control);
    else down.delete(control);
    send(`${device} ${pressed ? "down" : "up"} ${name}`);
  }

  /** @template {keyof HTMLElementEventMap} Name @param {Name} name @param {(event: HTMLElementEventMap[Name]) => void} handle */
  function on(name, handle) {
    const handleAlone = (/** @type {HTMLElementEventMap[Name]} */ event) => {
      event.preventDefault();
      handle(event);
    };
    canvas.addEventListener(name, handleAlone, { signal, passive: false });
  }

  on("keydown", (event) => (event.code === "Escape" && event.shiftKey ? leave() : event.repeat || set("key", keyName(event.code), true)));
  on("keyup", (event) => {
    set("key", keyName(event.code), false);
    // macOS reports the release of no key while Command is down.
    if (event.key === "Meta") for (const control of down) if (control.startsWith("key ")) set("key", control.slice(4), false);
  });

  /** @param {PointerEvent} event */
  function point(event) {
    if (document.pointerLockElement === canvas) {
      if (event.movementX || event.movementY) send(`mouse move ${Math.round(event.movementX)} ${Math.round(event.movementY)}`);
    } else {
      const [width, height] = screen();
      const box = canvas.getBoundingClientRect();
      const scale = Math.min(box.width / width, box.height / height); // the picture is centred in the box
      const pixel = (/** @type {number} */ fromMiddle, /** @type {number} */ size) =>
        Math.min(size - 1, Math.max(0, Math.floor(fromMiddle / scale + size / 2)));
      const [x, y] = [pixel(event.clientX - box.x - box.width / 2, width), pixel(event.clientY - box.y - box.height / 2, height)];
      send(`mouse moveto ${x} ${y} ${width} ${height}`);
      if (event.type === "pointerdown") canvas.setPointerCapture(event.pointerId);
    }
    // A second button comes as a move. The bits are left, right, middle.
    for (const [i, bit] of [1, 4, 2].entries()) set("mouse", mouseButtons[i], (event.buttons & bit) !== 0);
  }
  for (const name of /** @type {const} */ (["pointermove", "pointerdown", "pointerup", "pointercancel"])) on(name, point);
  on("contextmenu", () => {});
  on("touchstart", () => {}); // or the browser would move a tap near the edge to a button beside it, and the focus with it

  const rolled = { scroll: 0, hscroll: 0 };
  on("wheel", (event) => {
    const unit = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? NOTCH : 3;
    rolled.scroll -= event.deltaY / unit;
    rolled.hscroll += event.deltaX / unit;
    for (const verb of /** @type {const} */ (["scroll", "hscroll"])) {
      const notches = Math.trunc(rolled[verb]);
      rolled[verb] -= notches;
      if (notches) send(`mouse ${verb} ${notches}`);
    }
  });

  /** @type {Record<string, string>} */
  const axes = { "stick left": "0 0", "stick right": "0 0", "trigger left": "0", "trigger right": "0" };
  const polling = setInterval(() => {
    const pad = navigator.getGamepads().find((each) => each?.mapping === "standard"); // none is a pad at rest
    for (const [i, name] of padButtons.entries()) set("pad", name, pad?.buttons[i]?.pressed ?? false);
    for (const [i, side] of ["left", "right"].entries()) {
      const stick = [pad?.axes[2 * i] ?? 0, pad?.axes[2 * i + 1] ?? 0];
      const tilt = Math.hypot(...stick) < DEAD_ZONE ? [0, 0] : stick;
      for (const [axis, values] of Object.entries({ [`stick ${side}`]: tilt, [`trigger ${side}`]: [pad?.buttons[6 + i]?.value ?? 0] })) {
        const position = values.map((value) => Math.round(value * 100)).join(" ");
        if (axes[axis] !== position) send(`pad ${axis} ${position}`);
        axes[axis] = position;
      }
    }
  }, PAD_POLL_MS);
  signal.addEventListener("abort", () => clearInterval(polling));
}
