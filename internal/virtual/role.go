//go:build linux

package virtual

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync/atomic"
	"syscall"
	"time"

	"deckhand/internal/fault"
	"deckhand/internal/virtual/gamescope"
	"deckhand/internal/virtual/steam"
)

const (
	roleMachine   = "virtual-deck"
	roleGamescope = "virtual-gamescope"
	roleSteam     = "virtual-steam"
	roleServices  = "virtual-services"

	startLimit = time.Minute
)

// rolesReady keeps a binary that would ignore its role from starting itself without end.
var rolesReady atomic.Bool

// RunRole must be the first call of main, and of TestMain where tests start a Deck. It returns
// at once, unless argv[0] names one of the virtual Deck's processes: then it runs that and exits.
func RunRole() {
	rolesReady.Store(true)
	if len(os.Args) < 2 {
		return
	}
	name := filepath.Base(os.Args[0])
	var role func(args []string) int
	switch name {
	case roleMachine:
		role = service(runMachine)
	case roleGamescope:
		role = service(gamescope.Run)
	case roleSteam:
		role = service(steam.Run)
	case roleServices:
		role = service(runServices)
	case steam.ReaperName:
		role = steam.Reaper
	case steam.ProtonName:
		role = steam.Proton
	default:
		return
	}
	_ = os.WriteFile("/proc/self/comm", []byte(name), 0) // ps would show "exe"
	os.Exit(role(os.Args[1:]))
}

// startReport is the one line that a service prints, when it is ready or cannot start.
type startReport[Info any] struct {
	Info Info
	Err  *fault.Error
}

// service adapts a function that takes a configuration, calls ready once, and then runs until it fails.
func service[Config, Info any](run func(Config, func(Info)) error) func([]string) int {
	return func(args []string) int {
		var config Config
		started := false
		err := json.Unmarshal([]byte(args[0]), &config)
		if err == nil {
			err = run(config, func(info Info) {
				started = true
				_ = json.NewEncoder(os.Stdout).Encode(startReport[Info]{Info: info})
			})
		}
		switch {
		case err == nil:
		case started:
			fmt.Fprintln(os.Stderr, err)
			return 1
		default:
			_ = json.NewEncoder(os.Stdout).Encode(startReport[Info]{Err: fault.From(err)})
		}
		return 0
	}
}

// roleCommand goes through /proc, which still works once the binary has been replaced or deleted.
func roleCommand(name string, config any) *exec.Cmd {
	encoded, _ := json.Marshal(config) // plain structs
	return &exec.Cmd{
		Path:        "/proc/self/exe",
		Args:        []string{name, string(encoded)},
		Dir:         "/",
		Stderr:      os.Stderr,
		SysProcAttr: &syscall.SysProcAttr{Pdeathsig: syscall.SIGTERM},
	}
}

// startRole starts a service and waits until it is ready.
func startRole[Info any](ctx context.Context, command *exec.Cmd) (info Info, err error) {
	reports, err := command.StdoutPipe()
	if err != nil {
		return info, err
	}
	defer reports.Close()
	if err := command.Start(); err != nil {
		return info, err
	}
	limited, cancel := context.WithTimeout(ctx, startLimit)
	defer cancel()
	context.AfterFunc(limited, func() { _ = reports.Close() })

	var report startReport[Info]
	err = json.NewDecoder(reports).Decode(&report)
	switch {
	case ctx.Err() != nil:
		return info, ctx.Err()
	case err != nil:
		return info, fmt.Errorf("%s did not start: %w", command.Args[0], cmp.Or(limited.Err(), err))
	case report.Err != nil:
		return info, report.Err
	}
	return report.Info, nil
}
