// A game that draws at 60 fps, costs nearly nothing, and stalls on request. Its arguments are HOW FIRST EVERY LENGTH,
// the last three in milliseconds. HOW is "sleep", "work" (that much CPU time) or "spin" (until the clock has moved on).
// It also stalls when a file named "stall" appears in its folder.
#include <X11/Xatom.h>
#include <X11/Xlib.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static double ms(clockid_t clock) {
	struct timespec now;
	clock_gettime(clock, &now);
	return now.tv_sec * 1e3 + now.tv_nsec / 1e6;
}

static void sleep_for(double length) {
	long long ns = length * 1e6;
	if (ns > 0) nanosleep(&(struct timespec){ns / 1000000000, ns % 1000000000}, NULL);
}

static void stall(const char *how, double length) {
	if (strcmp(how, "sleep") == 0) return sleep_for(length);
	clockid_t clock = strcmp(how, "work") == 0 ? CLOCK_THREAD_CPUTIME_ID : CLOCK_MONOTONIC;
	for (double end = ms(clock) + length; ms(clock) < end;) {}
}

int main(int argc, char **argv) {
	Display *display = XOpenDisplay(NULL);
	if (!display) return 1;
	Window window = XCreateSimpleWindow(display, DefaultRootWindow(display), 0, 0, 320, 200, 0, 0, 0x3060a0);
	long pid = getpid();
	XChangeProperty(display, window, XInternAtom(display, "_NET_WM_PID", False), XA_CARDINAL, 32, PropModeReplace,
	                (unsigned char *)&pid, 1);
	XMapWindow(display, window);
	GC pen = XCreateGC(display, window, 0, NULL);

	double frame = ms(CLOCK_MONOTONIC), due = argc > 4 ? frame + atof(argv[2]) : 1e18;
	for (;;) {
		XFillRectangle(display, window, pen, 0, 0, 50, 50);
		XSync(display, True);
		if (ms(CLOCK_MONOTONIC) >= due || (argc > 4 && unlink("stall") == 0)) {
			stall(argv[1], atof(argv[4]));
			due += atof(argv[3]);
		}
		double now = ms(CLOCK_MONOTONIC);
		frame += 1000.0 / 60;
		if (frame < now) frame = now;
		sleep_for(frame - now);
	}
}
