package redact

import (
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"sync"

	"deckhand/internal/lazy"
)

const hidden = "<redacted>"

// A rule is applied to the lines that it is likely to match, which it sees in lower case.
type rule struct {
	likely func(lower string) bool
	apply  func(line string) string
}

func holding(hints ...string) func(string) bool {
	return func(lower string) bool {
		return slices.ContainsFunc(hints, func(hint string) bool { return strings.Contains(lower, hint) })
	}
}

func repeating(mark string, times int) func(string) bool {
	return func(lower string) bool { return strings.Count(lower, mark) >= times }
}

func replace(pattern, with string) func(string) string {
	compiled := regexp.MustCompile(pattern)
	return func(line string) string { return compiled.ReplaceAllString(line, with) }
}

const (
	secretNames = `token|secret|passw(?:or)?d|passphrase|guard_?data|steamLoginSecure|steamRefresh_steam|` +
		`steamMachineAuth|sessionid|cookie|(?:api|auth|login|private|session|product|cd)[_ -]?key|nonce|ticket`
	// What follows a name, also inside JSON that is itself in a string.
	assigned = `\w*\\?["']?\s*[:=]\s*`
	value    = `(?:\\"[^"]*\\"|"[^"]*"|'[^']*'|[^\s&;,"']+)`
)

var (
	secretKey  = lazy.Regexp(`(?i)` + secretNames)
	privateKey = lazy.Regexp(`(?s)-----BEGIN [A-Z ]*PRIVATE KEY-----.*?(-----END [A-Z ]*PRIVATE KEY-----|$)`)
)

var credentials = sync.OnceValue(func() []rule {
	secretive := holding("token", "secret", "pass", "guard", "steamlogin", "steamrefresh",
		"machineauth", "sessionid", "cookie", "key", "nonce", "ticket")
	return []rule{
		// A JSON web token, even one that was cut short. Steam's have a space after their brace.
		{holding("eyj", "eyai"),
			replace(`(^|[^A-Za-z]|%[0-9A-Fa-f]{2}|\\[nrt])ey(?:J|Ai)[\w-]{16,}(\.[\w-]+){0,2}`, "${1}"+hidden)},
		{holding("bearer ", "authorization"),
			replace(`(?i)(bearer |authorization:\s*basic )[\w.~+/=-]{8,}`, "${1}"+hidden)},
		{secretive,
			replace(`(?i)((?:`+secretNames+`)`+assigned+`|"\w*(?:`+secretNames+`)"\s+|`+
				`\s--?\w*(?:token|password) )`+value, "${1}"+hidden)},
		{holding("-login "), replace(`(-login )\S+( [^\s-]\S*)?`, "${1}"+hidden)},
		{holding("devkit-1/"), replace(`(steam://devkit-1/)[^/\s]+`, "${1}"+hidden)},
		{holding("@"), replace(`(://)[^/\s:@]+:[^/\s@]+@`, "${1}"+hidden+"@")},
		{holding("sk-", "ghp_", "github_pat_", "/session_"),
			replace(`\b(sk-|ghp_|github_pat_|session_)[\w-]{16,}`, hidden)},
		{holding(" aaaa"), replace(`((?:ssh|ecdsa)-[\w-]+ )AAAA[\w+/=]+( \S+@\S+)?`, "${1}"+hidden)},
	}
})

var identities = sync.OnceValue(func() []rule {
	return []rule{
		{holding("765611"), replace(`765611\d{11}`, "<steam id>")},
		{holding("u:1:", "steam_0:", "steam_1:"), replace(`\bU:1:[1-9]\d*|STEAM_[01]:[01]:\d+`, "<steam id>")},
		{holding("userdata", "accountid", "account_id", "steamid"),
			replace(`(?i)(userdata[/\\]+|(?:account_?id|steamid)\W{1,4})[1-9]\d*`, "${1}<steam id>")},
		{holding("onloginstatechange"), replace(`(OnLoginStateChange:? +)[^\s"]+`, "${1}<private>")},
		{holding("name", "user", "serial", "ssid"),
			replace(`(?i)((?:(?:account|persona|user|host|machine)[_ ]?name|SteamAppUser|SteamUser|`+
				`serial(?: number)?|ssid)(?:`+assigned+`|"\s+))`+value, "${1}<private>")},
		{holding("/home/", "/users/", `\users\`, "/run/media/"),
			replace(`(/home/|/Users/|\\Users\\+|/run/media/)[^/\\\s"':]+`, "${1}<private>")},
		{holding("@"), replace(`[\w.+-]+@[\w-]+(\.[\w-]+)*\.[a-zA-Z]{2,6}\b`, "<address>")},
		{repeating(":", 5), replace(`(?i)\b([0-9a-f]{2}:){5}[0-9a-f]{2}\b`, "<address>")},
		{repeating(".", 3), addresses(`(?i)((?:version|gamescope|proton|\bv)\W{0,3})?\b\d{1,3}(\.\d{1,3}){3}\b`)},
		{func(lower string) bool { return strings.Contains(lower, "::") || strings.Count(lower, ":") >= 7 },
			addresses(`(?i)\b[0-9a-f]{4}(:[0-9a-f]{0,4}){2,7}\b`)},
		// A line from the middle of a private key, where the text begins after the key's heading.
		{func(lower string) bool { return len(lower) >= 64 && !strings.ContainsAny(lower, " ._") },
			replace(`(?m)^[A-Za-z0-9+/]{64,76}$`, hidden)},
	}
})

// addresses hides what the pattern finds if all of it is an IP address, which spares a version with its label.
func addresses(pattern string) func(string) string {
	compiled := regexp.MustCompile(pattern)
	return func(line string) string {
		return compiled.ReplaceAllStringFunc(line, func(found string) string {
			if ip, err := netip.ParseAddr(found); err != nil || ip.IsLoopback() || ip.IsUnspecified() {
				return found
			}
			return "<address>"
		})
	}
}
