#!/usr/bin/python3 -IS
"""Stands in for Claude Code, with the wording and habits that its documentation and its users report.

It plays the steps in ~/stand-in/steps, one a line, and then those written to the FIFO ~/stand-in/cues.
What it was started with and what it was told go to ~/stand-in/log, as JSON lines.
"""

import itertools
import json
import os
import signal
import sys
import time
import tty

HOME = os.environ["HOME"]
DIR = f"{HOME}/stand-in"
LINK = "https://claude.ai/code/session_01StandIn-x_Y7kQ2mVb9TzLp4"
OAUTH = "https://claude.ai/oauth/authorize?code=true&state=" + "Zx9-Qw4_Lm7" * 36
CODE = "right-code#state"
RULE = "\x1b[2m" + "─" * 80 + "\x1b[0m"
TRUST = [
    "Accessing workspace:",
    os.getcwd(),
    "Quick safety check: Is this a project you created or one you trust?",
    "Claude Code'll be able to read, edit, and execute files here.",
]
REFUSALS = {
    "account": "Remote Control is not enabled for your account. Contact your administrator.",
    "provider": "Remote Control is only available via api.anthropic.com. CLAUDE_CODE_USE_BEDROCK is set.",
}

footer_height = 0


def log(**entry: object) -> None:
    with open(f"{DIR}/log", "a") as file:
        file.write(json.dumps(entry) + "\n")


def write(text: str) -> None:
    os.write(1, text.encode())


def draw(lines: list[str], footer: list[str]) -> None:
    """Adds lines for good and redraws the footer under them, with cursor moves for spaces."""
    global footer_height
    erased = "\x1b[1A\x1b[2K" * footer_height
    footer_height = len(footer)
    text = "".join(line.replace(" ", "\x1b[1C") + "\r\n" for line in lines + footer)
    write(f"\x1b[?2026h{erased}{text}\x1b]0;✳ Claude Code\x07\x1b[?2026l")


def prompt(notice: str = "") -> list[str]:
    return [RULE, '❯\xa0Try "fix the build"', RULE, f"  ? for shortcuts      {notice}"]


def read_line() -> str:
    text = b""
    while (key := os.read(0, 1)) not in (b"\r", b"\n", b""):
        text += key
        os.write(1, key)
    write("\r\n")
    return text.decode()


def menu(text: list[str], options: list[str], hint: str) -> str:
    at = 0
    while True:
        rows = [f" \x1b[36m❯ {option}\x1b[39m" if i == at else f"   {option}" for i, option in enumerate(options)]
        draw([], [RULE, *(row for line in text for row in (f" {line}", "")), *rows, "", f" {hint}"])
        key = os.read(0, 64)
        if key == b"\r":
            draw([], [])
            log(chose=options[at])
            return options[at]
        at = (at + key.count(b"[B") - key.count(b"[A")) % len(options)


def hyperlink(url: str, text: str) -> str:
    return f"\x1b]8;;{url}\x07{text}\x1b]8;;\x07"


def play(step: str) -> None:
    global footer_height
    verb, _, rest = step.partition(" ")
    match verb:
        case "trust" | "trust-numbered":
            options = ["No, exit", "Yes, I trust this folder"]
            if verb == "trust-numbered":
                options = ["1. Yes, I trust this folder", "2. No, exit"]
            if "No" in menu(TRUST, options, "Enter to confirm · Esc to cancel"):
                sys.exit(1)
        case "theme":
            menu(["Choose the text style that looks best"], ["1. Dark mode ✔", "2. Light mode", "3. ANSI only"], "")
        case "continue":
            draw([], [" Claude can make mistakes.", "", " Press Enter to continue…"])
            log(typed=read_line())
            footer_height += 1
        case "consent":
            write("Enable Remote Control? (y/n) ")
            log(typed=read_line())
        case "link":
            log(linked=time.time())
            draw(["", f"  /remote-control is active · Continue here, on your phone, or at {LINK}", ""], prompt())
        case "link-in-pieces":
            write(LINK[:40])
            time.sleep(0.15)
            write(LINK[40:] + "\r\n")
        case "hyperlink":
            draw([], prompt(hyperlink(LINK, "/rc active")))
        case "footer":  # the link stays in the indicator whatever its state, and rows of agents may follow
            draw([], [*prompt(hyperlink(LINK, f"/rc {rest}".strip())), *(f"  ◯ agent {n}" for n in range(5))])
        case "refuse":
            draw([f"Error: {REFUSALS[rest]}"], [])
            sys.exit(1)
        case "note":
            os.makedirs(f"{HOME}/.claude/sessions", exist_ok=True)
            with open(f"{HOME}/.claude/sessions/{os.getpid()}.json", "w") as file:
                json.dump({"sessionId": sys.argv[-1], "bridgeSessionId": LINK.rpartition("/")[2]}, file)
        case "say":
            draw([rest, ""], prompt())
        case "notice":
            draw([], prompt(rest))
        case "chatter":
            for i in range(int(rest)):
                draw([f"● Line {i} of a long answer, with 日本語 and some more words to fill it up."], prompt())
        case "deaf":
            signal.signal(signal.SIGTERM, signal.SIG_IGN)
            signal.signal(signal.SIGHUP, signal.SIG_IGN)
        case "exit":
            sys.exit(int(rest))
    log(played=step)


def login() -> None:
    write(f"Opening browser to sign in…\nIf the browser didn't open, visit: {hyperlink(OAUTH, OAUTH)}\n")
    if input("Paste code here if prompted > ") != CODE:
        sys.exit("Login failed: Request failed with status code 400")
    open(f"{DIR}/signed-in", "w").close()


def session() -> None:
    log(argv=sys.argv[1:], cwd=os.getcwd(), env=dict(os.environ), pid=os.getpid(), parent=os.getppid())
    if not all(os.isatty(fd) for fd in (0, 1, 2)):
        sys.exit("Error: Input must be provided through stdin when using --print")
    tty.setraw(0)
    draw([" ▐▛███▜▌   Claude Code v2.1.240", "▝▜█████▛▘  Sonnet · Claude Max", ""], [])
    with open(f"{DIR}/steps") as steps, open(os.open(f"{DIR}/cues", os.O_RDWR)) as cues:
        for step in itertools.chain(steps, cues):
            play(step.rstrip("\n"))


match sys.argv[1:]:
    case ["--version"]:
        print("2.1.240 (Claude Code)")
    case ["auth", "status"] if os.path.exists(f"{DIR}/signed-in"):
        print(json.dumps({"loggedIn": True, "email": "owner@example.com", "subscriptionType": "max"}))
    case ["auth", "status"]:
        print(json.dumps({"loggedIn": False}))
        sys.exit(1)
    case ["auth", "login"]:
        login()
    case _:
        session()
