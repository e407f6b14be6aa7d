//go:build linux

package frames

import (
	"fmt"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"deckhand/internal/proc"
)

// gpuClients adds up what the kernel's graphics drivers say of a game's connections to them.
type gpuClients struct {
	files   map[string]bool          // in /proc/PID/fdinfo
	engines map[string]time.Duration // the time so far on each engine of each client

	opened bool
	busy   time.Duration // since the last reset
	memory int64
}

// The engines that draw a frame, as amdgpu, i915 and others name them. Video and copy engines work beside them.
var drawingEngines = []string{"gfx", "compute", "render", "gpu"}

// search finds the graphics devices that a process has open.
func (g *gpuClients) search(pid int) {
	for fd, target := range proc.OpenFiles(pid) {
		if strings.HasPrefix(target, "/dev/dri/") || strings.HasPrefix(target, "/dev/nvidia") {
			g.add(fmt.Sprintf("/proc/%d/fdinfo/%d", pid, fd))
		}
	}
}

func (g *gpuClients) add(file string) {
	if g.files == nil {
		g.files, g.engines = map[string]bool{}, map[string]time.Duration{}
	}
	g.files[file] = true
	g.opened = true
}

// read counts each client once, however many descriptors and processes share it.
func (g *gpuClients) read() {
	g.memory = 0
	counted := map[string]bool{}
	for file := range g.files {
		fields := fieldsIn(file, ":")
		client := fields["drm-pdev"] + " " + fields["drm-client-id"]
		if fields["drm-client-id"] == "" {
			delete(g.files, file)
			continue
		} else if counted[client] {
			continue
		}
		counted[client] = true
		for _, engine := range drawingEngines {
			if ns := numbers(fields["drm-engine-"+engine]); len(ns) > 0 {
				before := g.engines[client+engine]
				now := max(before, time.Duration(ns[0])) // the kernel allows a driver to step back for a while
				g.busy += now - before
				g.engines[client+engine] = now
			}
		}
		for _, kind := range []string{"vram", "gtt"} {
			size, _ := humanize.ParseBytes(fields["drm-memory-"+kind]) // as in "2048 KiB"
			g.memory += int64(size)
		}
	}
}
