// A game that draws 60 frames a second until a planted fault strikes. Its arguments are the fault, and when it
// strikes: "after MS" of drawing, or "key N" presses. It acknowledges each key once the fault is out of the way.
#include <X11/Xlib.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static double milliseconds(void) {
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1e3 + now.tv_nsec / 1e6;
}

// A fault that the game lives through comes before the key's acknowledgement.
static void stumble(const char *fault) {
	if (!strcmp(fault, "stall")) usleep(2000000);
	if (!strcmp(fault, "script-error")) puts("SCRIPT ERROR: _process: Invalid get index 'hp' (on base: 'Nil').");
	if (!strcmp(fault, "error-screen"))
		puts("Error: main.lua:7: attempt to index a nil value\nstack traceback:\n"
			 "\t[love \"boot.lua\"]:345: in function '__index'\n\tmain.lua:7: in function 'update'\n"
			 "\t[love \"callbacks.lua\"]:162: in function <[love \"callbacks.lua\"]:144>\n\t[C]: in function 'xpcall'");
	if (!strcmp(fault, "unwanted-line")) fputs("out of memory in ", stdout);
}

// One that ends it comes after, so that nothing but its end gives it away.
static void fall(const char *fault) {
	if (!strcmp(fault, "crash")) raise(SIGSEGV);
	while (!strcmp(fault, "hang")) pause();
}

int main(int argc, char **argv) {
	if (argc != 4) return 2;
	const char *fault = argv[1];
	int byKey = !strcmp(argv[2], "key"), moment = atoi(argv[3]), keys = 0, struck = 0;
	setvbuf(stdout, NULL, _IONBF, 0);

	Display *display = XOpenDisplay(NULL);
	Window window = XCreateSimpleWindow(display, DefaultRootWindow(display), 0, 0, 64, 64, 0, 0, 0);
	XSelectInput(display, window, KeyPressMask);
	XMapWindow(display, window);
	puts("Loaded with 0 errors");

	double start = milliseconds(), next = start, lastStutter = start;
	for (;;) {
		XClearWindow(display, window);
		XSync(display, False);
		XEvent event;
		int pressed = XCheckTypedEvent(display, KeyPress, &event);
		keys += pressed;
		int strikes = !struck && (byKey ? keys : milliseconds() - start) >= moment;
		struck |= strikes;
		if (strikes) stumble(fault);
		if (pressed) printf("key %d.\n", keys);
		if (strikes) fall(fault);
		if (!strcmp(fault, "stutter") && milliseconds() - lastStutter > 2000) {
			usleep(120000);
			lastStutter += 2000;
		}
		next += 1000 / 60.0;
		double left = next - milliseconds();
		if (left > 0) usleep(left * 1000);
		else next = milliseconds();
	}
}
