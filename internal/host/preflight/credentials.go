package preflight

import (
	"bytes"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"deckhand/internal/fault"
	"deckhand/internal/host/disk"
	"deckhand/internal/host/project"
	"deckhand/internal/host/store"
	"deckhand/internal/lazy"
	"deckhand/internal/transfer/manifest"
)

// credentialNames are files and folders that are credentials by their name alone, in any case.
var credentialNames = []string{
	".ssh", ".gnupg", ".aws", ".azure", ".kube", ".password-store",
	".netrc", "_netrc", ".git-credentials", ".pgpass", ".pypirc", ".vault-token",
	"id_rsa", "id_dsa", "id_ecdsa", "id_ecdsa_sk", "id_ed25519", "id_ed25519_sk", "devkit_rsa",
	"butler_creds", "export_credentials.cfg",
}

// credentialPaths are the same, where it takes the folders above to tell.
var credentialPaths = []string{
	"/.docker/config.json", "/.config/gcloud", "/.config/gh", "/.cargo/credentials.toml", "/.claude/.credentials.json",
	"/.codex/auth.json", "/.gemini/oauth_creds.json",
}

const stage = "local|dev|development|prod|production|staging"

// Reading every file would slow a send down. These hints pick the ones whose content decides.
var (
	keyWords   = []string{"key", "rsa", "ed25519", "secret", "private", "cred", "account", "adminsdk"}
	keyEndings = []string{"pem", "p8", "ppk", "asc", "p12", "pfx", "npmrc"}
	envName    = lazy.Regexp(`^(` + stage + `|secrets?)?\.env(\.(` + stage + `))*$`)
)

// maxKeySize is above that of any key. At the top of a build, every file so small is read.
const maxKeySize = 16 << 10

var (
	secretText = lazy.Regexp(`(?m)^(-----BEGIN [A-Z ]*PRIVATE KEY|PuTTY-User-Key-File-` +
		`|(//\S*:)?_(authToken|auth|password) *= *[^$\s])|"private_key"\s*:\s*"-----BEGIN `)
	secretVariable = lazy.Regexp(`(?mi)^(export +)?\w*(secret|password|token)(_\w*key)? *= *["']?[^$\s"']`)
)

// Credentials refuses a build that would put the user's keys or passwords on a Deck.
type Credentials struct {
	game      project.Game
	state     string
	stateSeen []string // the names under which the build would hold deckhand's state folder
}

// NewCredentials returns a checker for one listing of the build.
func NewCredentials(game project.Game) *Credentials {
	c := &Credentials{game: game}
	if state, err := store.Path(); err == nil {
		c.state = project.RealPath(state)
	}
	c.expectState(".", project.RealPath(game.Folder))
	return c
}

func (c *Credentials) expectState(name, folder string) {
	if inside, err := filepath.Rel(folder, c.state); err == nil && filepath.IsLocal(inside) {
		c.stateSeen = append(c.stateSeen, path.Join(name, filepath.ToSlash(inside)))
	}
}

// Check judges one entry that would be sent.
// Target is where it really lies if it is a link that is followed, or else empty.
func (c *Credentials) Check(e *manifest.Entry, target string) error {
	var problem string
	if target != "" {
		c.expectState(e.Path, target)
	}
	switch {
	case target != "" && holdsHome(target):
		problem = "leads to your home folder"
	case slices.Contains(c.stateSeen, e.Path):
		problem = "is deckhand's own folder, with the key to your Decks"
	case target != "" && (amongCredentials(target) || holdsSecret(target)):
		problem = "links to credentials at " + target
	case isCredential(e.Path),
		e.Kind == manifest.File && c.mayBeKey(e) && holdsSecret(filepath.Join(c.game.Folder, e.Path)):
		problem = "holds credentials"
	default:
		return nil
	}
	return fault.New(fault.BadBuild, "%s in the build %s, so nothing is sent", e.Path, problem).
		Fix(`Move it out of %s, or add %q to "exclude" in %s: what that leaves out does not count.`, c.game.Folder,
			"/"+e.Path, c.game.File)
}

func isCredential(name string) bool {
	name = strings.ToLower(filepath.ToSlash(name))
	return slices.Contains(credentialNames, path.Base(name)) ||
		slices.ContainsFunc(credentialPaths, func(end string) bool { return strings.HasSuffix(name, end) || name == end[1:] })
}

// amongCredentials reports whether a path on this computer is a credential, or lies in a folder of them.
func amongCredentials(full string) bool {
	return slices.ContainsFunc(disk.Upward(full), isCredential)
}

func (c *Credentials) mayBeKey(e *manifest.Entry) bool {
	name := strings.ToLower(path.Base(e.Path))
	inSources := strings.TrimPrefix(e.Path, "game/"+c.game.ID+"/") // where a LÖVE build has its project's top
	smallAtTop := e.Size <= maxKeySize && !strings.Contains(inSources, "/")
	return smallAtTop || hintsAtKey(name) || strings.Contains(name, ".env") && envName().MatchString(name)
}

// hintsAtKey is asked about every file of a build, for which one regular expression takes longer than listing it.
func hintsAtKey(name string) bool {
	for _, ending, more := strings.Cut(name, "."); more; _, ending, more = strings.Cut(ending, ".") {
		if slices.ContainsFunc(keyEndings, func(key string) bool { return strings.HasPrefix(ending, key) }) {
			return true
		}
	}
	return strings.HasPrefix(name, "id_") ||
		slices.ContainsFunc(keyWords, func(word string) bool { return strings.Contains(name, word) })
}

func holdsSecret(file string) bool {
	if !disk.IsFile(file) { // opening a FIFO would block
		return false
	}
	data, _ := disk.Head(file, 32<<10) // the send reports a file that cannot be read
	pkcs12 := len(data) > 7 && bytes.HasPrefix(data, []byte{0x30, 0x82}) && bytes.HasPrefix(data[4:], []byte{2, 1, 3})
	return pkcs12 || secretText().Match(data) || envName().MatchString(filepath.Base(file)) && secretVariable().Match(data)
}
