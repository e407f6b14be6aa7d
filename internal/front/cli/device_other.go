//go:build !linux

package cli

import (
	"context"

	"deckhand/internal/fault"
)

func runHiddenRole([]string) {}

func superviseClaude(context.Context) error { return needsLinux("a Claude Code session") }

func (a *app) runVirtual(context.Context, virtualOptions) error {
	return needsLinux("the virtual Deck")
}

func needsLinux(what string) error {
	return fault.New(fault.Unsupported, "%s runs only on Linux", what).Fix("Run it in WSL or a Linux virtual machine.")
}
