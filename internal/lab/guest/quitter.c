// A game that answers its window's close button in the way that its argument names. It saves to ~/save,
// notes its starts in ~/starts and the keys that it gets in ~/keys, and exits at Escape.
#include <X11/Xlib.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static void append(const char *path, const char *text) {
	FILE *file = fopen(path, "a");
	fputs(text, file);
	fclose(file);
}

static void compute(int seconds) {
	for (time_t end = time(NULL) + seconds; time(NULL) <= end;) {
	}
}

int main(int argc, char **argv) {
	const char *way = argc > 1 ? argv[1] : "quits";
	char save[4096], starts[4096], keys[4096];
	snprintf(save, sizeof save, "%s/save", getenv("HOME"));
	snprintf(starts, sizeof starts, "%s/starts", getenv("HOME"));
	snprintf(keys, sizeof keys, "%s/keys", getenv("HOME"));
	append(keys, "|");
	append(starts, "started\n");
	if (!strcmp(way, "insists") || !strcmp(way, "scribbles")) signal(SIGTERM, SIG_IGN);

	Display *display = XOpenDisplay(NULL);
	Window window = XCreateSimpleWindow(display, DefaultRootWindow(display), 0, 0, 64, 64, 0, 0, 0);
	Atom close_button = XInternAtom(display, "WM_DELETE_WINDOW", False);
	XSetWMProtocols(display, window, &close_button, 1);
	XSelectInput(display, window, KeyPressMask);
	XMapWindow(display, window);
	FILE *log = fopen("game.log", "w");

	for (XEvent event; ; usleep(16000)) {
		XClearWindow(display, window);
		fputs("a frame has been drawn, as the one before was, and the one before that\n", log);
		fflush(log);
		puts("frame");
		append("telemetry.csv", "16,");
		if (!strcmp(way, "scribbles")) append("replay.bin", "x");
		if (!XPending(display)) continue;
		XNextEvent(display, &event);
		if (event.type == KeyPress) {
			const char *key = XKeysymToString(XLookupKeysym(&event.xkey, 0));
			append(keys, key);
			if (!strcmp(key, "Escape")) return 0;
		}
		if (event.type != ClientMessage) continue;

		if (!strcmp(way, "asks") || !strcmp(way, "insists") || !strcmp(way, "scribbles")) continue;
		if (!strcmp(way, "computes")) compute(3);
		if (!strcmp(way, "crashes")) raise(SIGSEGV);
		if (!strcmp(way, "buffers")) {
			FILE *file = fopen("slot1.sav", "w");
			for (int i = 0; i < 60; i++, usleep(100000)) fputs("x", file);
			fclose(file);
		}
		for (int i = 0; !strcmp(way, "journals") && i < 10; i++, usleep(300000)) append("captains_log.txt", "x");
		for (int i = 0; !strcmp(way, "fades") && i < 150; i++, usleep(16000)) XSync(display, False);
		if (!strcmp(way, "waits")) sleep(3);
		if (!strcmp(way, "vanishes")) {
			XCloseDisplay(display);
			for (int i = 0; i < 30; i++) usleep(100000);
		}
		for (int i = 0; !strcmp(way, "writes") && i < 70; i++) {
			append("slot1.sav", "x");
			usleep(100000);
		}
		append(save, way);
		return 0;
	}
}
