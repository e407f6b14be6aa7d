// Package pause is waiting that can be cancelled.
package pause

import (
	"context"
	"time"
)

// For sleeps, and returns the cause if ctx has ended.
func For(ctx context.Context, length time.Duration) error {
	select {
	case <-ctx.Done():
	case <-time.After(length):
	}
	return context.Cause(ctx)
}

// Growing is the sleep between two looks at something that began at start: 5 ms at first, and 100 ms in the end.
func Growing(ctx context.Context, start time.Time) error {
	return For(ctx, min(5*time.Millisecond+time.Since(start)/20, 100*time.Millisecond))
}

// Until reports whether done came true within the limit. Its only error is the context's.
func Until(ctx context.Context, every, limit time.Duration, done func() bool) (bool, error) {
	for deadline := time.Now().Add(limit); !done(); {
		if time.Now().After(deadline) {
			return false, nil
		}
		if err := For(ctx, every); err != nil {
			return false, err
		}
	}
	return true, nil
}
