// A game with as many threads as its argument says. They wait deep in their stacks, while the main thread takes ever
// new ways through 256 functions.
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

void show_frame(unsigned colour);

typedef unsigned step(unsigned seed, int depth, int waits);
static step *steps[256];

#define STEP(n) \
	__attribute__((noipa)) unsigned step_##n(unsigned seed, int depth, int waits) { \
		for (int i = 0; i < 200; i++) seed = (seed ^ seed >> 7) * 1664525 + 0x##n; \
		while (waits && !depth) pause(); \
		return depth ? steps[seed >> 24](seed, depth - 1, waits) + 1 : seed; \
	}
#define LISTED(n) step_##n,
#define FOUR(f, n) f(n##0) f(n##1) f(n##2) f(n##3)
#define SIXTEEN(f, n) FOUR(f, n##0) FOUR(f, n##1) FOUR(f, n##2) FOUR(f, n##3)
#define SIXTY_FOUR(f, n) SIXTEEN(f, n##0) SIXTEEN(f, n##1) SIXTEEN(f, n##2) SIXTEEN(f, n##3)
#define ALL(f) SIXTY_FOUR(f, 0) SIXTY_FOUR(f, 1) SIXTY_FOUR(f, 2) SIXTY_FOUR(f, 3)

ALL(STEP)
static step *steps[256] = {ALL(LISTED)};

static void *wait_for_work(void *seed) { return (void *)(long)steps[0]((long)seed, 40, 1); }

int main(int argc, char **argv) {
	pthread_t thread;
	for (long i = 1; i < atoi(argv[1]); i++) pthread_create(&thread, NULL, wait_for_work, (void *)i);
	for (unsigned seed = 1;; show_frame(seed))
		for (int i = 0; i < 200; i++) seed = steps[0](seed, 40, 0);
}
