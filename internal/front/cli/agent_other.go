//go:build !linux

package cli

import (
	"context"
	"io"
)

func runAgent(context.Context, agentOptions, io.Writer) error { return needsLinux("the agent") }

func connectAgent(context.Context) error { return needsLinux("the agent") }
