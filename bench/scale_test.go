//go:build bench && linux

package bench

import (
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/procfs"

	"deckhand/internal/lab"
)

const (
	memoryLimit = 200e6
	// Ten times the work may take half as long again as ten times the time: a full-size build fits fewer caches.
	growthLimit = 15
)

type buildSize struct{ files, bytesEach int64 }

var scaleCases = []struct {
	name, title string
	tenth, full buildSize
}{
	{"bytes", "10 GB in one archive", buildSize{1, 1e9}, buildSize{1, 10e9}},
	{"files", "200,000 files of 2 kB", buildSize{20_000, 2000}, buildSize{200_000, 2000}},
}

var scaleSteps = []string{"first send", "unchanged", "one file changed"}

type usage struct {
	took        time.Duration
	host, agent int64 // peak resident bytes
	rsync       time.Duration
}

func TestScale(t *testing.T) {
	results := newTable(t, "Large builds", "One run each, on an unshaped link, with random bytes so that nothing compresses or repeats. Memory is the peak resident size at full size.",
		"Build", "Step", "A tenth", "Full size", "`rsync -a`", "Growth", fmt.Sprintf("Linear (up to %dx)",
			growthLimit), "Host memory", "Agent memory", "Under "+size(memoryLimit))
	for _, c := range scaleCases {
		t.Run(c.name, func(t *testing.T) {
			var tenth, full []usage
			t.Run("tenth", func(t *testing.T) { tenth = measureScale(t, c.tenth) })
			t.Run("full", func(t *testing.T) { full = measureScale(t, c.full) })
			for i := range min(len(tenth), len(full)) {
				growth := full[i].took.Seconds() / tenth[i].took.Seconds()
				results.add(c.title, scaleSteps[i], seconds(tenth[i].took), seconds(full[i].took),
					seconds(full[i].rsync),
					fmt.Sprintf("%.1fx", growth), verdict(growth <= growthLimit),
					size(full[i].host), size(full[i].agent), verdict(max(full[i].host, full[i].agent) < memoryLimit))
			}
		})
	}
}

// measureScale takes a new build through scaleSteps.
func measureScale(t *testing.T, build buildSize) []usage {
	r, random := newRig(t), rand.New(rand.NewPCG(3, 4))
	writeProgram(t, r.Build)
	r.writeAssets(build, random)
	first, unchanged := r.measureUsage(), r.measureUsage()
	rewrite(t, r.asset(build.files/2), 1, random)
	return []usage{first, unchanged, r.measureUsage()}
}

func (r *rig) asset(i int64) string {
	return filepath.Join(r.Build, fmt.Sprintf("assets/%04d/asset%06d.bin", i/100, i))
}

func (r *rig) writeAssets(build buildSize, random *rand.Rand) {
	content := noise(random)
	for i := range build.files {
		lab.Must(r.t, os.MkdirAll(filepath.Dir(r.asset(i)), 0o755))
		file, err := os.Create(r.asset(i))
		lab.Must(r.t, err)
		_, err = io.CopyN(file, content, build.bytesEach)
		lab.Must(r.t, err)
		lab.Must(r.t, file.Close())
	}
}

func (r *rig) measureUsage() usage {
	agent, err := procfs.NewProc(r.AgentPID())
	lab.Must(r.t, err)
	const resetPeak = "5"
	lab.Must(r.t, os.WriteFile(fmt.Sprintf("/proc/%d/clear_refs", agent.PID), []byte(resetPeak), 0))

	// A child's peak starts from its parent's, so the parent is GNU time rather than this large process.
	report, send := filepath.Join(r.t.TempDir(), "peak"), r.deckhand()
	took, _ := r.measure(sender{send.folder, func() *exec.Cmd {
		command := send.command()
		command.Path = lab.Tool(r.t, "time")
		command.Args = append([]string{"time", "--format=%M", "--output=" + report}, command.Args...)
		return command
	}})
	text, err := os.ReadFile(report)
	lab.Must(r.t, err)
	hostKiB, err := strconv.ParseInt(strings.TrimSpace(string(text)), 10, 64)
	lab.Must(r.t, err)
	status, err := agent.NewStatus()
	lab.Must(r.t, err)
	r.t.Logf("%s, host %s, agent %s", seconds(took), size(hostKiB<<10), size(int64(status.VmHWM)))
	peer, _ := r.measure(r.rsync(rsyncVariants[0]))
	return usage{took, hostKiB << 10, int64(status.VmHWM), peer}
}
