//go:build linux

package steam

import (
	"encoding/binary"
	"os"

	"deckhand/internal/api"
	"deckhand/internal/device/session"
	"deckhand/internal/proc"
)

// FrameLimiter says whether gamescope limits the frame rate, by the file that Steam's environment names.
// Nothing tells the rate: Steam sets it by a request that has no getter, and leaves GAMESCOPE_FPS_LIMIT unset or stale.
func (c Client) FrameLimiter() api.Limiter {
	env, _ := proc.Of(c.pid()).Environ()
	state, _ := os.ReadFile(session.Env(env).Get("GAMESCOPE_LIMITER_FILE"))
	switch {
	case len(state) < 4:
		return api.LimiterUnknown
	case binary.NativeEndian.Uint32(state) == 0:
		return api.LimiterOff
	}
	return api.LimiterOn
}
