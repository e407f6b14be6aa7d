//go:build linux

package install

import (
	"bytes"
	"debug/buildinfo"
	"errors"
	"os"
	"strings"

	"deckhand/internal/durable"
	"deckhand/internal/fault"
	"deckhand/internal/progress"
)

const (
	unitName = "deckhand.service"

	unitMark   = "# Written by `deckhand setup`, format 1. Make changes with `systemctl --user edit deckhand`.\n"
	binaryMark = "# It installed ~/.local/bin/deckhand too, and --remove deletes both.\n"

	// At login the service may start before the user has been given /dev/uinput, so it tries for a while.
	unitText = `[Unit]
Description=deckhand: virtual keyboard, pad and mouse behind ElfDeckAI's FIFOs
StartLimitIntervalSec=120
StartLimitBurst=20

[Service]
ExecStart="%h/.local/bin/deckhand" agent --fifos
Restart=on-failure
RestartSec=3

[Install]
WantedBy=default.target
`
)

// record is what the unit file says of an earlier setup.
type record struct {
	text       string // empty if there was none
	ownsBinary bool
}

func (p Place) readUnit() (record, error) {
	data, err := os.ReadFile(p.unit)
	if errors.Is(err, os.ErrNotExist) {
		return record{}, nil
	} else if err != nil {
		return record{}, err
	}
	text := string(data)
	if !strings.Contains(text, strings.TrimSpace(unitMark)) {
		return record{}, notOurs(p.unit, "was not written by this version of `deckhand setup`")
	}
	return record{text, strings.Contains(text, strings.TrimSpace(binaryMark))}, nil
}

func notOurs(path, why string) error {
	return fault.New(fault.BadState, "%s %s", path, why).Fix("Move it out of the way, and run the command again.")
}

func isDeckhand(path string) bool {
	info, err := buildinfo.ReadFile(path)
	return err == nil && info.Path == "deckhand/cmd/deckhand"
}

// write puts both files in place. It replaces another build of deckhand, and nothing else.
func (p Place) write(report progress.Func) (changed bool, err error) {
	record, err := p.readUnit()
	if err != nil {
		return false, err
	}
	self, err := os.ReadFile("/proc/self/exe")
	if err != nil {
		return false, err
	}
	there, _ := os.ReadFile(p.binary)
	current := bytes.Equal(there, self)
	switch info, err := os.Lstat(p.binary); {
	case errors.Is(err, os.ErrNotExist):
		record.ownsBinary = true
	case err != nil:
		return false, err
	case current:
	case !info.Mode().IsRegular():
		return false, notOurs(p.binary, "is a link or a folder, and not this build of deckhand")
	case !isDeckhand(p.binary):
		return false, notOurs(p.binary, "is another program")
	}

	text := unitMark + unitText
	if record.ownsBinary {
		text = unitMark + binaryMark + unitText
	}
	if err := durable.WriteFile(p.unit, []byte(text), 0o644); err != nil || current {
		return text != record.text, err
	}
	report.Stepf("Installing %s", p.binary)
	return true, durable.WriteFile(p.binary, self, 0o755)
}
