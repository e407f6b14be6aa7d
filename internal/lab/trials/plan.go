//go:build linux

// Package trials tests verdicts as a property: in seeded trials of a game with planted faults, over a bad link and
// through every front end, no fault passes and no sound game fails.
package trials

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"time"

	"deckhand/internal/lab"
)

// Sound is the fault of a game that has none.
const Sound = "none"

// otherBuild is the one fault that is not in the game: another computer sends its own build first.
const otherBuild = "other-build"

// The faults that each job must catch. Script errors and log lines fail no measurement.
var faults = map[string][]string{
	"play":    {"crash", "hang", "error-screen", "script-error", "unwanted-line", "stall", otherBuild},
	"measure": {"crash", "hang", "error-screen", "stall", "stutter", otherBuild},
}

// A measurement's times, in seconds.
const (
	warmup = 0.3
	length = 5.0
)

// Plan is one trial.
type Plan struct {
	Seed              int
	Front, Job, Fault string

	moment   string // when the fault strikes, as the game takes it
	launcher bool   // a script starts the game, and swallows its exit status
	flow     string
	shape    lab.Shape
	mishap   string // of the link: none, silence or cut
	mishapAt time.Duration
}

func (p Plan) String() string {
	return fmt.Sprintf("seed %d: %s by %s, fault %s %s, launcher %v, link %v with %s at %s\n%s",
		p.Seed, p.Job, p.Front, p.Fault, p.moment, p.launcher, p.shape, p.mishap, p.mishapAt, p.flow)
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

// NewPlan gives the same trial for the same seed. A third of them have a sound game.
func NewPlan(seed int) Plan {
	random := rand.New(rand.NewPCG(uint64(seed), 0))
	p := Plan{Seed: seed, Front: []string{"cli", "mcp", "page"}[seed%3], Job: pick(random, "play", "measure")}
	p.Fault = pick(random, Sound, pick(random, faults[p.Job]...), pick(random, faults[p.Job]...))
	p.launcher = random.IntN(4) == 0
	p.shape = lab.Shape{
		BitsPerSecond: pick[int64](random, 2e6, 20e6, 200e6),
		RoundTrip:     pick[time.Duration](random, 4, 40, 120) * time.Millisecond,
	}
	p.mishap = pick(random, "none", "none", "none", "none", "silence", "silence", "cut")
	p.mishapAt = time.Duration(random.IntN(4000)) * time.Millisecond
	switch {
	case p.Job == "play":
		keys := 1 + random.IntN(4)
		p.moment, p.flow = fmt.Sprint("key ", 1+random.IntN(keys)), p.randomFlow(random, keys)
	case p.Fault == "stall": // wholly inside the measurement, however late the link lets that start
		p.moment = fmt.Sprint("after ", 3000+random.IntN(500))
	default: // up to its last moments, however early it starts
		p.moment = fmt.Sprint("after ", random.IntN(5500))
	}
	return p
}

// randomFlow presses some keys, and goes on until the game has taken the last.
func (p Plan) randomFlow(random *rand.Rand, keys int) string {
	lines := []string{"launch"}
	measures := p.Fault == "stall" || random.IntN(5) == 0
	if measures {
		lines = append(lines, "measure start play", "wait 500")
	}
	for key := 1; key <= keys; key++ {
		lines = append(lines, "key tap a 40")
		if key < keys {
			lines = append(lines, pick(random, "wait 100", "wait 400", "expect running", "mouse move 5 5"))
		}
	}
	lines = append(lines, fmt.Sprintf(`expect log "key %d."`, keys))
	if measures {
		lines = append(lines, "wait 500", "measure stop")
	}
	if p.Fault == "unwanted-line" || random.IntN(2) == 0 {
		lines = append(lines, `expect no log "out of memory"`)
	}
	lines = append(lines, pick(random, "", "expect running", "stop"))
	return strings.Join(lines, "\n") + "\n"
}

// signs are what a failure has to mention, so that one for another reason does not count as a catch.
var signs = map[string]*regexp.Regexp{
	"crash":         regexp.MustCompile(`SIGSEGV|\(segmentation fault\)`),
	"hang":          regexp.MustCompile(`(?i)hung|no frames|stopped (showing|drawing)`),
	"error-screen":  regexp.MustCompile(`attempt to index`),
	"script-error":  regexp.MustCompile(`Invalid get index`),
	"unwanted-line": regexp.MustCompile(`out of memory in`),
	"stall":         regexp.MustCompile(`(?i)stall|stutter|freez|froze|regress`),
	"stutter":       regexp.MustCompile(`(?i)stall|stutter|freez|froze`),
	otherBuild:      regexp.MustCompile(`no longer the build`),
}
