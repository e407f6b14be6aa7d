package redact

import (
	"slices"
	"strings"

	"deckhand/internal/lazy"
)

// Args returns a command line with each secret in it hidden, and all else as it was.
func Args(args []string) []string {
	shown, _ := readArgs(args)
	return shown
}

// A secret is the value of a name that sounds like one, a URL's credentials, or a token of a known shape.
var (
	optionPattern = lazy.Regexp(`^[-+]+[A-Za-z][\w.-]*$`)
	// NAME=, NAME: and "NAME":, or an option with its value in the same argument.
	namedPattern = lazy.Regexp(`([A-Za-z][\w.-]*)["']?\s*[=:]\s*|(?:^|\s)[-+]+([A-Za-z][\w.-]*)\s+`)
	// A user with a password, or a user so long that it is a token.
	// A password may hold a slash, as base64 does, unless it would read as a port and a path.
	loginPattern = lazy.Regexp(`://([^/\s:]*:[^/\s]+|[^/\s:]{12,}|[^/\s:\[]*:\d*[^\d/\s?#][^\s@]*)@`)
	tokenPattern = lazy.Regexp(`\bey(?:J|Ai)[\w-]{16,}(?:\.[\w-]+){0,2}|\bAKIA[A-Z0-9]{16}\b|\bAIza[\w-]{30,}|` +
		`\b(?:sk-|[sr]k_(?:live|test)_|gh[pousr]_|github_pat_|glpat-|xox[abeprs]-)[\w-]{16,}|` +
		`\b(?:npm|hf)_[A-Za-z0-9]{30,}|(?:/api/webhooks|hooks\.slack\.com/services)/[\w/-]+|` +
		`(?s:-----BEGIN [A-Z ]*PRIVATE KEY-----.*)`)
	wordPattern       = lazy.Regexp(`[A-Z]?[a-z]+|[A-Z]+`)
	secretNamePattern = lazy.Regexp(`(?i)` + secretNames +
		`|credential|authorization|(?:access|licen[cs]e)[_-]?key|rcon_?pass`)
)

var (
	// These make a name a secret only as its last word: --api-key is one, and --key-layout is not.
	secretEndings = strings.Fields("key pass pw pwd pin passcode auth pat jwt bearer sig signature dsn")
	// These say that the value is about a secret, as in --token-file, or that the word is a game's,
	// as in --secret-level.
	plainEndings = strings.Fields("file path dir folder url type mode count length level room area")
	// Values that only turn something on or off.
	switches = []string{"", "0", "1", "true", "false", "yes", "no", "on", "off", "none", "null", hidden}
)

func isSecretName(name string) bool {
	words := wordPattern().FindAllString(name, -1)
	if len(words) == 0 {
		return false
	}
	last := fold(words[len(words)-1])
	if fold(words[0]) == "no" || slices.Contains(plainEndings, last) {
		return false
	}
	return slices.Contains(secretEndings, last) || secretNamePattern().MatchString(name)
}

func isSwitch(value string) bool { return slices.Contains(switches, fold(value)) }

// secret is a value that was found, and the label that stood before it.
type secret struct{ label, value string }

func readArgs(args []string) (shown []string, found []secret) {
	shown = slices.Clone(args)
	for i, arg := range args {
		if i > 0 && isValueOfSecret(args[:i], arg) {
			shown[i] = hidden
			found = append(found, secret{args[i-1] + " ", arg})
			continue
		}
		var inside []secret
		shown[i], inside = readArg(arg)
		found = append(found, inside...)
	}
	return shown, found
}

// isValueOfSecret reports whether an argument is the x of `--token x`, or a part of Steam's `-login name password`.
func isValueOfSecret(before []string, arg string) bool {
	if isSwitch(arg) || isNextOption(arg) {
		return false
	}
	last := before[len(before)-1]
	if last == "-login" || len(before) > 1 && before[len(before)-2] == "-login" && !isNextOption(last) {
		return true
	}
	return optionPattern().MatchString(last) && isSecretName(last)
}

// isNextOption knows --windowed and -level=3. A bare -word may as well be a password, so it is taken for one.
func isNextOption(arg string) bool {
	name, _, assigns := strings.Cut(arg, "=")
	if !optionPattern().MatchString(name) {
		return false
	}
	return assigns && !strings.HasSuffix(arg, "=") || strings.HasPrefix(name, "--")
}

// readArg finds the secrets that lie inside one argument.
func readArg(arg string) (shown string, found []secret) {
	shown = arg
	hide := func(label string, start, end int) {
		found = append(found, secret{label, shown[start:end]})
		shown = shown[:start] + hidden + shown[end:]
	}
	// From the end, so that the earlier offsets stay true.
	for _, at := range slices.Backward(loginPattern().FindAllStringSubmatchIndex(shown, -1)) {
		if user, password, has := strings.Cut(shown[at[2]:at[3]], ":"); has {
			found = append(found, secret{user + ":", password})
		}
		hide("://", at[2], at[3])
	}
	for from := 0; ; {
		at := namedPattern().FindStringSubmatchIndex(shown[from:])
		if at == nil {
			break
		}
		nameStart, nameEnd := from+max(at[2], at[4]), from+max(at[3], at[5])
		from += at[1]
		start, end := valueAt(shown, nameStart, from)
		if isSecretName(shown[nameStart:nameEnd]) && !isSwitch(shown[start:end]) {
			hide(shown[nameStart:start], start, end)
			from = start + len(hidden)
		}
	}
	for _, at := range slices.Backward(tokenPattern().FindAllStringIndex(shown, -1)) {
		hide("", at[0], at[1])
	}
	return shown, found
}

// valueAt bounds the value that begins at start.
// It is the rest of the argument, unless it is quoted or in a URL's query.
func valueAt(arg string, nameStart, start int) (from, to int) {
	rest := arg[start:]
	if strings.HasPrefix(rest, `"`) || strings.HasPrefix(rest, "'") {
		for i := 1; i < len(rest); i++ {
			switch rest[i] {
			case '\\':
				i++
			case rest[0]:
				return start + 1, start + i
			}
		}
	}
	inQuery := nameStart > 0 && strings.ContainsRune("?&", rune(arg[nameStart-1]))
	if end := strings.IndexAny(rest, "?&"); inQuery && end >= 0 {
		return start, start + end
	}
	return start, len(arg)
}
