//go:build linux

package sequencer

import (
	"fmt"
	"os"
	"time"

	"deckhand/internal/steps"
)

// The audit log is two files of at most this size.
const auditLimit = 512 << 10

// record notes the steps that were accepted. Their sources hold no typed text.
func (p *Player) record(sequence []steps.Step) {
	var text []byte
	now := time.Now().Format("2006-01-02T15:04:05.000Z07:00")
	for i, step := range sequence {
		if i > 0 && step.Place == sequence[i-1].Place {
			continue
		}
		line := fmt.Sprintf("%s %-9s %.200s\n", now, step.Place, step.Source)
		if len(text)+len(line) > auditLimit {
			p.appendToAudit(text)
			text = nil
		}
		text = append(text, line...)
	}
	p.appendToAudit(text)
}

func (p *Player) appendToAudit(text []byte) {
	if info, err := os.Stat(p.audit); err == nil && info.Size()+int64(len(text)) > auditLimit {
		_ = os.Rename(p.audit, p.audit+".1")
	}
	if file, err := os.OpenFile(p.audit, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600); err == nil {
		_, _ = file.Write(text)
		_ = file.Close()
	}
}
